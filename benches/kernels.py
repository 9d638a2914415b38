"""Measures each kernel beside the least time that its arithmetic or its traffic with memory allows."""

from __future__ import annotations

from harness import run

if __name__ == "__main__":
    rows = run("bench", "kernels", "bundled:commons-lang3").json()
    print(f"At best {rows[0]['operations_per_second'] / 1e9:.0f} GFLOP/s, {rows[0]['bytes_per_second'] / 1e9:.0f} GB/s")
    for row in rows:
        least, limit = max((row[limit], limit) for limit in ("arithmetic", "memory"))
        seconds = row["seconds"]
        print(f"| {row['kernel']} | {1000 * seconds:.2f} | {1000 * least:.2f} | {limit} | {seconds / least:.1f} |")
