"""Many of our own loads at once, some of them killed."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from recovery import EngineFailure, Settings, Warehouse
from tests.core.cases import FRESH_A, A
from tests.core.faults import Fault, watched

pytestmark = pytest.mark.sweep


def test_sixteen_loads_land_once_each_though_half_are_killed(wh, make_table):
    table = make_table()
    batches = [[(number, "x", 1, "a"), (number, "x", 1, f"d{number % 4}")] for number in range(16)]

    def load(warehouse, number):
        warehouse.load(table.frame(batches[number]), table.name, mode="append", batch_id=str(number))

    def try_and_retry(number):
        point = random.Random(number).randrange(16) if number % 2 else None
        fault = Fault(point, counted_from="before write_document", kills=True, looks_dead=False)
        try:
            load(watched(wh, fault, lease=6), number)
        except EngineFailure:
            assert fault.struck
        load(wh, number)
        return bool(fault.struck)

    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(try_and_retry, range(16))) == 8

    table.assert_rows([row for batch in batches for row in batch])


def test_a_retry_waits_less_than_a_minute_for_an_owner_that_died_elsewhere(wh, make_table):
    table, fault = make_table().append(A), Fault(2, counted_from="before write_document", kills=True, looks_dead=False)
    with pytest.raises(EngineFailure):
        watched(wh, fault, lease=Settings().lease.total_seconds()).load(table.frame(FRESH_A), table.name)
    assert wh.status(table.name).lock

    Warehouse(wh.engine, Settings(lock_wait=timedelta(minutes=1))).load(table.frame(FRESH_A), table.name)

    table.assert_rows(FRESH_A)
