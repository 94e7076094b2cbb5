models:
  - name: customers
    description: One row for each business that has an account with the shop.
    columns:
      - name: customer_id
        description: The number of the customer's account.
        data_tests: [unique, not_null]
      - name: town
        description: The town to which its orders are delivered.

  - name: orders
    description: One row for each order, whether or not it was paid.
    columns:
      - name: order_id
        description: The number on the receipt.
        data_tests: [unique, not_null]
      - name: customer_id
        description: The customer who placed the order.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('customers'), field: customer_id}
      - name: status
        description: How far the order has come.
        data_tests:
          - accepted_values:
              arguments: {values: [placed, paid, returned]}
      - name: amount
        description: The price with tax.
        config:
          meta: {unit: EUR}

  - name: revenue
    description: One row for each customer who has paid for an order.
    columns:
      - name: total
        description: The sum of the customer's paid orders.
        config:
          meta: {unit: EUR}
