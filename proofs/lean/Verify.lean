import Verify.Checker
import Verify.Interfaces.Laws
import Verify.Interfaces.Placement
