import Verify.Labels.Check
import Verify.Pebbling.Binomial
import Verify.Pebbling.Flow
import Verify.Pebbling.LatticeCheck
import Verify.Pebbling.ProductsCheck
import Verify.Pebbling.SnapshotCheck
import Verify.Pebbling.Subgraph
import Verify.Pebbling.Wavefronts

/-!
# The parts of a proof of a lower bound

`proof.lower` is a list of parts, each of some `kind`. Their bounds are joined with the trivial one, and must together
reach the claim. A part of a kind that is not covered is passed over, and is named if the others fall short.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

/-- Each subgraph of a `regular` part counts as a part of its own. -/
def split (part : Json) : Outcome (List Json) := do
  if (← field part "kind" text) = "regular" then field part "subgraphs" (list pure) else pure [part]

/-- `parts` is `none` if the bound comes with no proof. -/
def checkParts (D : Dag G) (checkPart : Json → Outcome (Proved G)) (parts : Option Json) (floor : Bound) :
    Checked (G.IsLowerBound floor) := do
  let mut proved : Proved G := ⟨_, trivialBound_sound D⟩
  let mut missing := if parts.isNone then some "a lower bound that has no proof" else none
  for part in (← list split (parts.getD (.arr #[]))).flatten do
    if proved.1 = [] then break
    match checkPart part with
    | .ok bound => proved := ⟨_, join_sound proved.2 bound.2⟩
    | .error (.uncovered kind) => missing := missing <|> kind
    | .error failure => throw failure
  if reached : Implies proved.1 floor then return ⟨reached.sound proved.2⟩
  match missing with
  | some kind => uncovered kind
  | none => reject "the proof does not reach the lower bound"

def checkPart (D : Dag G) (part : Json) : Outcome (Proved G) := do
  match ← field part "kind" text with
  | "labels" | "reduced-labels" | "subsuming-labels" | "weighted-labels" | "reduced-weighted-labels" =>
    withFloor part (Labels.check D part)
  | "snapshots" => checkSnapshots D part
  | "wavefronts" => checkWavefronts D part
  | "flow" => checkFlow D part
  | "binomial" => checkBinomial D part
  | "lattice" => checkLattice D part
  | "products" => checkProducts D part
  | kind => uncovered s!"the kind of proof '{kind}'"

/-- The proof of a subgraph may have parts of all other kinds. -/
def checkLowerBound (D : Dag G) (parts : Option Json) (floor : Bound) : Checked (G.IsLowerBound floor) :=
  checkParts D (parts := parts) (floor := floor) fun part => do
    if (← field part "kind" text) = "infeasible-subgraph" then
      checkSubgraph D part fun _ D parts => checkParts D (checkPart D) parts []
    else checkPart D part

end Verify.Pebbling
