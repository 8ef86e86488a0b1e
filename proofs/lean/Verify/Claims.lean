import Verify.Definitions

/-!
# Claims

What a certificate can claim, and what it means for that to hold. Like the definitions, this is to be read and trusted.
-/

namespace Verify

/-- The answer of `verify distance`. -/
structure DistanceClaim where
  interface : Interface
  start : Nat → Rat
  runs : Interface.Runs
  added : Bool
  violationRate : Rat
  lower : Rat
  upper : Rat

/-- The runs have a sample measure, and under it the rate and both bounds are right. -/
def DistanceClaim.Holds (c : DistanceClaim) : Prop :=
  let I := c.interface
  I.WellFormed ∧ I.IsDistribution c.start ∧ (∃ μ, I.IsSampleMeasure c.start c.runs μ) ∧
    ∀ μ, I.IsSampleMeasure c.start c.runs μ →
      I.violationRate μ = c.violationRate ∧ I.DistanceAtLeast μ c.added c.lower ∧ I.DistanceAtMost μ c.added c.upper

inductive Colour where
  | red | blue

/-- The same game with another context, or with another memory. -/
def Game.resized (G : Game) : Colour → Nat → Game
  | .red, room => { G with context := room }
  | .blue, room => { G with memory := some room }

/-- The answer of `verify capacity`: bounds on the least room for one colour. `none` stands for infinity. -/
structure CapacityClaim where
  game : Game
  colour : Colour
  lower : Option Nat
  upper : Option Nat

def CapacityClaim.Holds (c : CapacityClaim) : Prop :=
  (∀ room, (c.game.resized c.colour room).IsFeasible → ∃ lower ∈ c.lower, lower ≤ room) ∧
    ∀ room ∈ c.upper, (c.game.resized c.colour room).IsFeasible

/-- The answer of `verify frontier`: the points of its schedules, its lower bound, and what room it says would do. -/
structure FrontierClaim where
  game : Game
  points : List (Nat × Nat)
  floor : List (Nat × Nat)
  least : List CapacityClaim

/-- Both bounds are right. Where they meet, they are the whole frontier. -/
def FrontierClaim.Holds (c : FrontierClaim) : Prop :=
  (∀ point ∈ c.points, c.game.Attains point) ∧ c.game.IsLowerBound c.floor ∧
    (c.points = c.floor → ∀ point, c.game.OnFrontier point ↔ point ∈ c.points) ∧ ∀ least ∈ c.least, least.Holds

/-- The answer of `verify replay`: a schedule, its calls and transfers, and the frontier of its game. -/
structure ReplayClaim where
  moves : List Move
  cost : Nat × Nat
  comparison : FrontierClaim

def ReplayClaim.Holds (c : ReplayClaim) : Prop :=
  let G := c.comparison.game
  G.IsSchedule c.moves ∧ (G.calls c.moves, G.transfers c.moves) = c.cost ∧ c.comparison.Holds

end Verify
