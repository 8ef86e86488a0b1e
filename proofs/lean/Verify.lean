import Verify.Checker
import Verify.Interfaces.Examples
import Verify.Pebbling.Examples
