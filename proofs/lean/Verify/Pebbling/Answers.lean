import Verify.Pebbling.Parts
import Verify.Pebbling.Replay
import Verify.Reading.Schedules

/-!
# The checks of `frontier`, `capacity` and `replay`

Upper bounds are schedules, which are replayed. A lower bound on a capacity is a proof that the game with one unit less
is infeasible: what fits into less room fits into more.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

/-- A schedule stays one with more room, and with room for all values. -/
theorem isSchedule_resized {colour : Colour} {a b : Nat} {moves : List Move} (enough : min a (G.room fun _ => true) ≤ b)
    (h : (G.resized colour a).IsSchedule moves) : (G.resized colour b).IsSchedule moves := by
  have fits {p : Position} (h : (G.resized colour a).Fits p) : (G.resized colour b).Fits p := by
    have le (set : Nat → Bool) (h : G.room set ≤ a) : G.room set ≤ b :=
      Nat.le_trans (Nat.le_min.2 ⟨h, room_mono fun _ _ _ => rfl⟩) enough
    cases colour
    · exact ⟨le _ h.1, h.2⟩
    · exact ⟨h.1, fun _ same => Option.some.inj same ▸ le _ (h.2 a rfl)⟩
  have same : (G.resized colour b).start = (G.resized colour a).start := by cases colour <;> rfl
  rw [Game.IsSchedule] at h ⊢
  rw [same]
  generalize (G.resized colour a).start = p at h
  induction moves generalizing p with
  | nil => exact ⟨fits h.1, by cases colour <;> exact h.2⟩
  | cons move rest ih => exact ⟨fits h.1, by cases colour <;> exact h.2.1, ih _ h.2.2⟩

/-- `answer` has the schedule, and `parts` the proof of the lower bound. -/
def checkCapacity (names : Names) (c : CapacityClaim) (answer : Json) (parts : Option Json) : Checked c.Holds := do
  let game := c.game.resized c.colour
  let refute (room : Nat) : Checked (∀ a, (game a).IsFeasible → room < min a (c.game.room fun _ => true)) := do
    let ⟨bound⟩ ← checkLowerBound (← checkDag (game room)) parts []
    return ⟨fun a ⟨moves, legal⟩ => Nat.lt_of_not_le fun le => by
      simpa using bound moves (isSchedule_resized le legal)⟩
  let ⟨upper⟩ ← checkEach (P := fun room => (game room).IsFeasible) c.upper.toList fun room => do
    let moves ← field answer "moves" (list (move names))
    return ⟨moves, (← checkSchedule (← checkDag (game room)) moves).down⟩
  let finish (lower : ∀ room, (game room).IsFeasible → ∃ lower ∈ c.lower, lower ≤ room) : Checked c.Holds :=
    pure ⟨lower, by simpa using upper⟩
  match h : c.lower with
  | some 0 => finish fun room _ => ⟨0, h, Nat.zero_le room⟩
  | some (less + 1) =>
    let ⟨more⟩ ← refute less
    finish fun room feasible => ⟨_, h, by have := more room feasible; omega⟩
  | none =>
    let ⟨more⟩ ← refute (c.game.room fun _ => true)
    finish fun room feasible => by have := more room feasible; omega

def checkFrontier (names : Names) (c : FrontierClaim) (answer evidence : Json) : Checked c.Holds := do
  let D ← checkDag c.game
  let schedules ← field answer "frontier" (list (field · "moves" (list (move names))))
  let ⟨legal⟩ ← checkEach schedules (checkSchedule D)
  let ⟨costs⟩ ← require (c.points = schedules.map fun moves => (c.game.calls moves, c.game.transfers moves))
    "a schedule costs something else"
  have attained : ∀ point ∈ c.points, c.game.Attains point :=
    costs ▸ List.forall_mem_map.2 fun moves member => ⟨moves, legal moves member, rfl⟩
  let ⟨apart⟩ ← require (∀ p ∈ c.points, ∀ q ∈ c.points, q.1 ≤ p.1 → q.2 ≤ p.2 → q = p) "one point beats another"
  let ⟨bound⟩ ← checkLowerBound D (optional evidence "lower") c.floor
  let ⟨least⟩ ← checkEach c.least fun least =>
    let key := "least_" ++ holder least.colour
    checkCapacity names least (answer.getObjValD key) (optional evidence key)
  return ⟨attained, bound, fun same => onFrontier_iff attained (same ▸ bound) apart, least⟩

def checkReplay (names : Names) (c : ReplayClaim) (answer evidence : Json) : Checked c.Holds := do
  let G := c.comparison.game
  let ⟨legal⟩ ← checkSchedule (← checkDag G) c.moves
  let ⟨costs⟩ ← require ((G.calls c.moves, G.transfers c.moves) = c.cost) "the schedule costs something else"
  let ⟨compared⟩ ← checkFrontier names c.comparison (answer.getObjValD "comparison") evidence
  return ⟨legal, costs, compared⟩

end Verify.Pebbling
