from benchmarks import browser, flow, steps

for benchmark in (steps, flow, browser):
    print(f"\n{benchmark.__name__}: {benchmark.__doc__}\n")
    benchmark.main()
