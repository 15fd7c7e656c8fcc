"""Inserts rows into items and then updates them, and prints how long that took."""
import sys
import time
from decimal import Decimal

import psycopg

ids = range(int(sys.argv[2]))
new = [(i, f"item {i}", Decimal(i).scaleb(-2)) for i in ids]
with psycopg.connect(sys.argv[1]) as conn:
    start = time.perf_counter()
    conn.cursor().executemany("INSERT INTO items (id, name, price) VALUES (%s, %s, %s)", new)
    conn.commit()
    conn.cursor().executemany("UPDATE items SET price = price + 1 WHERE id = %s", [(i,) for i in ids])
    conn.commit()
    print(f"{time.perf_counter() - start:f} seconds")
