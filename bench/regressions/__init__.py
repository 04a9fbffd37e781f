"""The corpus of bench_regressions.py: real libraries, programs that use them, and the mistakes to plant."""
