import Verify.Checker
