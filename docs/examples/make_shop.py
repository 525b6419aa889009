"""Write the made-up files of docs/walkthrough-shop.md: sales.csv, promotions.csv and stock.csv."""

import csv
from datetime import date, timedelta
from pathlib import Path
from random import Random

LAST_DAY = date(2025, 6, 1)
DAYS_OF_SALES, DAYS_PLANNED = 546, 28
STORES = {"North": 1.0, "South": 0.6}  # each store's size
ITEMS = {"coffee": 6, "tea": 2.5, "pasta": 9, "rice": 3, "honey": 0.8, "saffron": 0.2}  # a day
WEEKDAYS = (0.8, 0.8, 0.9, 1.0, 1.3, 1.6, 0.6)  # from Monday on
UNITS_IN_A_LINE, PROMOTION_LIFT = (1, 1, 1, 2), 2

random = Random(1)
days = [LAST_DAY + timedelta(n + 1) for n in range(-DAYS_OF_SALES, DAYS_PLANNED)]


def is_promoted(day, item):
    """Promote coffee for one week in six, and pasta for one in eight."""
    week = (day - days[0]).days // 7
    return (item == "coffee" and week % 6 == 1) or (item == "pasta" and week % 8 == 3)


def receipt_lines(day, store, item):
    """Yield the units of each purchase, as customers arrive at random through the day."""
    units = ITEMS[item] * STORES[store] * WEEKDAYS[day.weekday()]
    units *= PROMOTION_LIFT if is_promoted(day, item) else 1
    customers = units * len(UNITS_IN_A_LINE) / sum(UNITS_IN_A_LINE)
    clock = 0
    while (clock := clock + random.expovariate(customers)) < 1:
        yield random.choice(UNITS_IN_A_LINE)


def write(name, header, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


shelves = [(store, item) for store in STORES for item in ITEMS]
sales = [
    (day, store, item, units)
    for day in days[:DAYS_OF_SALES]
    for store, item in shelves
    for units in receipt_lines(day, store, item)
]
plan = [(day, item, int(is_promoted(day, item))) for day in days for item in ITEMS]
stock = [
    (store, item, round(ITEMS[item] * random.uniform(4, 14)), 12 * (ITEMS[item] > 5))
    for store, item in shelves
]
write("sales.csv", "date,store,item,units", sales)
write("promotions.csv", "date,item,promo", plan)
write("stock.csv", "store,item,on_hand,on_order", stock)
