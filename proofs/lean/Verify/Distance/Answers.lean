import Verify.Distance.Orbits
import Verify.Distance.Parts
import Verify.Distance.Rates
import Verify.Distance.Scores
import Verify.Reading.Distances

/-!
# The answers of `distance` and `complete`

The upper bound is the score of the answer's placement. The lower bound is a proof that no candidate is within the cap
just below it. A distance is the case of a completion in which nothing is to be kept, and the heaviest column counts.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

/-- The cubes are renumbered from 0. Returns how many there are, too. -/
def readPlacement (model : Model) (json : Json) : Outcome (Placement × Nat) := do
  let positions ← model.states.mapM (field json · fun position => do
    return (← field position "cube" int, ← field position "label" model.variables.label))
  let (cubes, labels) := positions.unzip
  let numbers := Std.HashMap.ofList (distinct cubes.toList).zipIdx
  let cubes := cubes.map (numbers.getD · 0)
  return (⟨(cubes.getD · 0), fun x i => (labels.getD x #[]).getD i 0⟩, numbers.size)

def checkPlacement (I : Interface) (added : Bool) (p : Placement) (cubes : Nat) :
    Checked (p.Valid I ∧ (added = false → p.Full I)) := do
  let position x := p.cube x :: (List.range I.m).map (p.label x)
  let ⟨labels⟩ ← require (∀ x < I.n, ∀ i < I.m, p.label x i < I.k i) "a label holds an unknown value"
  let ⟨once⟩ ← require ((List.range I.n).map position).Nodup "two states share a position"
  let ⟨fills⟩ ← require (added = false → (∀ x < I.n, p.cube x < cubes) ∧ cubes * I.cubeSize = I.n)
    "a cube is left incomplete"
  have valid : p.Valid I := ⟨labels, fun x hx y hy cube label => by
    have apart := List.pairwise_iff_getElem.1 once
    have same : position x = position y := by simpa [position, cube] using label
    simp only [List.length_map, List.length_range, List.getElem_map, List.getElem_range] at apart
    exact Nat.le_antisymm (Nat.not_lt.1 (apart y x hy hx · same.symm)) (Nat.not_lt.1 (apart x y hx hy · same))⟩
  return ⟨valid, fun same => valid.full_of_count (fills same).1 (fills same).2⟩

variable (model : Model) (claim : CompletionClaim) (certificate : Json) (w : Weights)

def checkUpper (wf : claim.interface.WellFormed) (upper : Rat) :
    Checked (∃ J, claim.Counts J ∧ ∀ μ, w.Represent claim.interface μ → claim.score μ J ≤ upper) := do
  let I := claim.interface
  let (p, cubes) ← field certificate "placement" (readPlacement model)
  let ⟨valid, full⟩ ← checkPlacement I claim.added p cubes
  let ⟨keeps⟩ ← require (∀ c ∈ claim.kept, c ∈ I.columns ∧ ∀ x < I.n, moved I p c x = false)
    "the record changes an entry that is to be kept"
  let ⟨light⟩ ← require (weight claim w (moved I p) ≤ unit claim w * upper)
    "the placement does not attain the upper bound"
  return ⟨by
    have ⟨J, candidate, describes⟩ := valid.exists_candidate wf full
    refine ⟨J, ⟨candidate, fun c hc x hx => ?_⟩, fun μ h => Rat.le_of_mul_le_mul_left ?_ (unit_pos h)⟩
    · exact (differs_eq_moved describes (keeps c hc).1 hx).trans ((keeps c hc).2 x hx)
    · rwa [unit_mul_score h, weight_congr fun c hc x hx => differs_eq_moved describes hc hx]⟩

/-- Every record that counts weighs at least so much. -/
def checkLower (wf : claim.interface.WellFormed) (proof : Json) :
    (least : Nat) → Checked (∀ J, claim.Counts J → least ≤ weight claim w (claim.interface.differs J))
  | 0 => pure ⟨fun _ _ => Nat.zero_le _⟩
  | cap + 1 => do
    let ⟨positive⟩ ← require (0 < claim.interface.n) "there is no state"
    let T := tableOf claim.interface wf positive claim.added
    let B := budgets claim w cap
    let some lower := optional proof "lower" | uncovered "a lower bound that comes with no proof"
    let isPlain := !claim.fewest && claim.kept.isEmpty
    let ⟨refuted⟩ ← match ← field lower "kind" text, isPlain with
      | "tree", _ => refuteByTree T B (totalWorth claim w) lower
      | "parts", true => refuteByParts T B (totalWorth claim w) lower
      | "orbits", true => refuteByOrbits T B lower
      | kind, _ => uncovered s!"the kind of proof '{kind}'"
    return ⟨fun _ counts => Nat.lt_of_not_le fun light => (exists_allowed wf positive counts light).elim refuted⟩

def checkCompletion (proof : Json) : Checked claim.Holds := do
  let ⟨wf⟩ ← checkWellFormed claim.interface
  let ⟨w, distribution, sampled, represent⟩ ← checkMeasure claim.interface claim.start wf claim.runs proof
  let ⟨rate⟩ ← checkRate claim.interface w claim.violationRate
  let ⟨upper⟩ ← checkEach claim.upper.toList (checkUpper model claim certificate w wf)
  let least := if claim.infeasible then greatestWeight claim w + 1 else (unit claim w * claim.lower).ceil.toNat
  let ⟨enough⟩ ← require (unit claim w * claim.lower ≤ least) "a bound is claimed where there is no record"
  let ⟨lower⟩ ← checkLower claim w wf proof least
  return ⟨wf, distribution, sampled, fun infeasible J counts => by
      have := lower J counts
      simp only [least, if_pos infeasible] at this
      exact Nat.not_lt.2 weight_le_greatest this,
    fun μ h =>
      have h := represent μ h
      ⟨rate μ h, fun J counts => Rat.le_of_mul_le_mul_left
          (unit_mul_score h ▸ Rat.le_trans enough (Rat.natCast_le_natCast.2 (lower J counts))) (unit_pos h),
        fun bound given => (upper bound (Option.mem_toList.2 given)).imp fun _ => .imp_right (· μ h)⟩⟩

def checkDistance {distance : DistanceClaim} (plain : asDistance claim = some distance) (proof : Json) :
    Checked distance.Holds := do
  let ⟨wf, distribution, sampled, _, bounds⟩ ← checkCompletion model claim certificate proof
  return ⟨by
    unfold asDistance at plain
    split at plain; rotate_left; cases plain
    rename_i options
    obtain ⟨upper, given, rfl⟩ := Option.map_eq_some_iff.1 plain
    refine ⟨wf, distribution, sampled, fun μ h => ?_⟩
    have ⟨rate, lower, attained⟩ := bounds μ h
    simp only [CompletionClaim.Counts, CompletionClaim.score, options, List.not_mem_nil, false_implies, implies_true,
      and_true, Bool.false_eq_true, if_false] at lower attained
    exact ⟨rate, lower, attained upper given⟩⟩

end Verify.Distance
