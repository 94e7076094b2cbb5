select * from read_csv('{{ env_var("SHOP") }}/exports/orders.csv')
