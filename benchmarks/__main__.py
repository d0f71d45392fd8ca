from benchmarks import browser, devices, flow, steps, tables

for benchmark in (steps, flow, tables, devices, browser):
    print(f"\n{benchmark.__name__}: {benchmark.__doc__}\n")
    benchmark.main()
