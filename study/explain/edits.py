"""The study's commits, each as one replacement in ledger.py."""

from typing import NamedTuple


class Edit(NamedTuple):
    kind: str
    old: str
    new: str
    #: The function that the edit changes; empty where it should change no time.
    function: str = ""


PLANTED = (
    Edit(
        "an extra call",
        "    check = checksum(orders)\n",
        "    check = checksum(orders) + checksum(orders[::-1])\n",
        "report",
    ),
    Edit(
        "a slower callee",
        "    return (number * 7 + number // 10 * 3) % 10\n",
        "    total = 0\n"
        "    for weight in (7, 3, 1, 7, 3, 1, 7, 3):\n"
        "        total += weight * (number % 10)\n"
        "        number //= 10\n"
        "    return total % 10\n",
        "check_digit",
    ),
    Edit(
        "time inside a C function",
        "    found = LINE.match(line)\n",
        "    found = LINE.match(line + ' ' * 900, 0)\n",
        "parse_line",
    ),
    Edit(
        "a new C call",
        "    return hashlib.blake2b(text.encode()).hexdigest()\n",
        "    return hashlib.pbkdf2_hmac('sha256', text.encode(), b'ledger', 900).hex()\n",
        "signature",
    ),
    Edit(
        "a list where a set was",
        "BLOCKED = frozenset(",
        "BLOCKED = list(",
        "is_allowed",
    ),
    Edit(
        "one of two lambdas",
        "key=lambda order: order.customer)",
        "key=lambda order: f'{order.customer:>12}{order.number:08}')",
        "rankings.<lambda>",
    ),
    Edit(
        "one of three comprehensions",
        "[order.item for order in orders]",
        "[f'{order.item}@{order.price:8.2f}' for order in orders]",
        "labels.<listcomp>",
    ),
    Edit(
        "one of two methods of one name",
        "        return order.quantity * order.price * 0.8\n",
        "        total = 0.0\n"
        "        for unit in range(order.quantity):\n"
        "            total += order.price * (0.8 if unit < 100 else 0.7)\n"
        "        return total\n",
        "Wholesale.charge",
    ),
    Edit(
        "an exception as control flow",
        "    return remark.strip().lower()\n",
        "    try:\n"
        "        return str(float(remark))\n"
        "    except ValueError:\n"
        "        return remark.strip().lower()\n",
        "tidy",
    ),
    Edit("a lost cache", "@cache\n", "", "tax_rate"),
)

UNCHANGED = (
    Edit(
        "comments that move every line", "import hashlib\n", "# Orders.\n" * 9 + "import hashlib\n"
    ),
    Edit(
        "a function that nothing calls",
        "def tidy(",
        "def shout(remark: str) -> str:\n    return remark.upper()\n\n\ndef tidy(",
    ),
    Edit("a constant that nothing reads", "BLOCKED = ", "SQUARES = list(range(5000))\nBLOCKED = "),
    Edit("another import", "import re\n", "import re\nimport decimal\n"),
    Edit("a renamed function", "check_digit", "control_digit"),
    Edit("a renamed variable", "owed", "balances"),
    Edit(
        "a docstring",
        "    found = LINE",
        '    """One order from its line."""\n    found = LINE',
    ),
    Edit(
        "a lambda before two others",
        "    by_value = ",
        "    _ = lambda order: order.number\n    by_value = ",
    ),
)
