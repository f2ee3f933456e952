"""Reads and solves an MPS file with HiGHS on one thread: highs_solve.py FILE.mps"""
import json
import sys
import time

import highspy

highs = highspy.Highs()
highs.setOptionValue("output_flag", False)
highs.setOptionValue("threads", 1)
start = time.process_time()
highs.readModel(sys.argv[1])
highs.run()
print(json.dumps({"seconds": time.process_time() - start, "objective": highs.getInfo().objective_function_value}))
