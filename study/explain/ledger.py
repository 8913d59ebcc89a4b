"""The code that the study slows down: a day's orders, from text to a report."""

import hashlib
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

LINE = re.compile(r"(\d+);(\w+);(\w+);(\d+);([\d.]+);(.*)")
BLOCKED = frozenset(f"customer{number}" for number in range(900, 960))
DISCOUNTS = {f"item{number}": number / 100 for number in range(0, 40, 8)}


class Order(NamedTuple):
    number: int
    customer: str
    item: str
    quantity: int
    price: float
    remark: str


class Retail:
    def charge(self, order: Order) -> float:
        return order.quantity * order.price * (1 - discount(order.item))


class Wholesale:
    def charge(self, order: Order) -> float:
        return order.quantity * order.price * 0.8


def sample_text(orders: int) -> str:
    return "\n".join(
        f"{n};customer{n * 37 % 150};item{n * 11 % 40};{n % 30 + 1};{n * 7 % 90 + 0.5};"
        f"Left at door {n}"
        for n in range(orders)
    )


def parse_line(line: str) -> Order:
    found = LINE.match(line)
    assert found is not None
    number, customer, item, quantity, price, remark = found.groups()
    return Order(int(number), customer, item, int(quantity), float(price), tidy(remark))


def tidy(remark: str) -> str:
    return remark.strip().lower()


def is_allowed(order: Order) -> bool:
    return order.customer not in BLOCKED and order.quantity > 0


def discount(item: str) -> float:
    return DISCOUNTS.get(item, 0.0)


@cache
def tax_rate(item: str) -> float:
    code = 0
    for letter in item:
        code = (code * 31 + ord(letter)) % 1009
    return 0.07 if code % 2 else 0.19


def check_digit(number: int) -> int:
    return (number * 7 + number // 10 * 3) % 10


def checksum(orders: list[Order]) -> int:
    total = 0
    for order in orders:
        for value in (order.number, order.quantity, order.number >> 3, order.quantity << 2):
            total = (total * 33 + value) % 65521
    return total


def totals(orders: list[Order]) -> dict[str, float]:
    retail, wholesale = Retail(), Wholesale()
    owed: dict[str, float] = defaultdict(float)
    for order in orders:
        terms = wholesale if order.quantity >= 15 else retail
        owed[order.customer] += terms.charge(order) * (1 + tax_rate(order.item))
    return owed


def rankings(orders: list[Order]) -> tuple[list[Order], list[Order]]:
    by_value = sorted(orders, key=lambda order: order.quantity * order.price)
    by_customer = sorted(orders, key=lambda order: order.customer)
    return by_value[-5:], by_customer[:5]


def labels(orders: list[Order]) -> list[str]:
    digits = [check_digit(order.number) for order in orders]
    names = [order.item for order in orders]
    return [f"{name}-{digit}" for name, digit in zip(names, digits, strict=True)]


def signature(text: str) -> str:
    return hashlib.blake2b(text.encode()).hexdigest()


def statement(owed: dict[str, float]) -> str:
    return "\n".join(f"{customer:<14}{amount:>12.2f}" for customer, amount in owed.items())


def report(text: str) -> tuple[object, ...]:
    orders = list(filter(is_allowed, map(parse_line, text.splitlines())))
    check = checksum(orders)
    return statement(totals(orders)), rankings(orders), labels(orders), signature(text), check
