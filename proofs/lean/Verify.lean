import Verify.Checker
import Verify.Interfaces.Examples
