select orders.address__city as city, sum(items.quantity * items.unit_price) as revenue
from {{ source('weir', 'orders') }} as orders
join {{ source('weir', 'orders__line_items') }} as items using (_weir_key)
group by 1
