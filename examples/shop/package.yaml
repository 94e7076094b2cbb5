name: shop
title: Shop sales
description: The customers and orders of a made-up shop.
publisher: {name: The Shop}
licence: CC0-1.0
made_up: true
