"""Every later version must open the vaults that earlier ones wrote, wherever they lie now."""

import subprocess
from pathlib import Path

import pytest

from tests.vaults.write_vault import DEFINITION, TABLE, row


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_kept_vault_still_works(wh, spark, tmp_path, archive):
    def ids():
        spark.catalog.refreshTable(TABLE)
        return sorted(it.id for it in spark.table(TABLE).collect())

    subprocess.run(["tar", "-xzf", archive, "-C", tmp_path], check=True)
    spark.sql(f"DROP TABLE IF EXISTS {TABLE}")
    spark.sql(f"{DEFINITION} LOCATION '{tmp_path}/orders'")
    spark.sql(f"MSCK REPAIR TABLE {TABLE}")
    runs = wh.history(TABLE)
    assert [run.verb for run in runs] == ["overwrite", "overwrite", "append", "restore", "undo", "overwrite"]
    assert [run.state for run in runs] == ["expired", "done", "done", "undone", "done", "done"]
    assert wh.verify_snapshot(TABLE).ok and "INSERT" in "".join(runs[-1].hql)
    assert not wh.load(row(2, "d2"), TABLE, mode="append", batch_id="b1").changed
    wh.undo(runs[-1]).apply()
    assert ids() == [1, 2]
    wh.restore(TABLE, snapshot="latest").apply()
    assert ids() == [1]
    assert wh.expire(TABLE, older_than="0", all_snapshots=True).apply().files
    assert ids() == [1]
    assert not [path for path in tmp_path.rglob("record.json") if "INSERT" in path.read_text()]
    assert [run.id for run in wh.history(TABLE)[:6]] == [run.id for run in runs]
    assert not wh.expire(TABLE, older_than="0", all_snapshots=True).changed
