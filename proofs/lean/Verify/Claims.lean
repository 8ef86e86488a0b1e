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

/-- The answer of `verify frontier`: the points of its schedules, and its lower bound. -/
structure FrontierClaim where
  game : Game
  points : List (Nat × Nat)
  floor : List (Nat × Nat)

/-- Both bounds are right. Where they meet, they are the whole frontier. -/
def FrontierClaim.Holds (c : FrontierClaim) : Prop :=
  (∀ point ∈ c.points, c.game.Attains point) ∧ c.game.IsLowerBound c.floor ∧
    (c.points = c.floor → ∀ point, c.game.OnFrontier point ↔ point ∈ c.points)

end Verify
