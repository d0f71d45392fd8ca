"""One new loss, norm, model and rule, each as one file. test_contract.py holds them to account."""
