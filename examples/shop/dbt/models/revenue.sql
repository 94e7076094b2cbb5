select customer_id, sum(amount) as total
from {{ ref('orders') }}
where status = 'paid'
group by customer_id
