import Verify.Pebbling.Compulsory

/-!
# Lower bounds as lists of points

A bound such as `[(3, 7), (4, 0)]` says that 3 calls take 7 transfers or more, and nothing of more calls. Two bounds
are joined by taking the maximum of each pair of their points.
-/

namespace Verify.Pebbling

abbrev Bound := List (Nat × Nat)

/-- Some point of the bound costs no more than this. -/
def IsAbove (bound : Bound) (cost : Nat × Nat) : Prop := ∃ point ∈ bound, point.1 ≤ cost.1 ∧ point.2 ≤ cost.2

instance {bound : Bound} {cost : Nat × Nat} : Decidable (IsAbove bound cost) := List.decidableBEx _ _

def Implies (bound weaker : Bound) : Prop := ∀ point ∈ bound, IsAbove weaker point

instance {bound weaker : Bound} : Decidable (Implies bound weaker) := List.decidableBAll _ _

variable {G : Game} {one other : Bound}

theorem Implies.sound (implies : Implies one other) (h : G.IsLowerBound one) : G.IsLowerBound other :=
  fun moves legal =>
    have ⟨point, member, calls, transfers⟩ := h moves legal
    have ⟨lower, member, le⟩ := implies point member
    ⟨lower, member, Nat.le_trans le.1 calls, Nat.le_trans le.2 transfers⟩

/-- Points that are attained and are a lower bound, and of which none beats another, are the frontier. -/
theorem onFrontier_iff {points : Bound} (attained : ∀ point ∈ points, G.Attains point) (bound : G.IsLowerBound points)
    (apart : ∀ p ∈ points, ∀ q ∈ points, q.1 ≤ p.1 → q.2 ≤ p.2 → q = p) (point : Nat × Nat) :
    G.OnFrontier point ↔ point ∈ points := by
  have above {cost : Nat × Nat} : G.Attains cost → IsAbove points cost := fun ⟨moves, legal, same⟩ =>
    same ▸ bound moves legal
  constructor
  · rintro ⟨attains, best⟩
    obtain ⟨q, member, calls, transfers⟩ := above attains
    exact best q (attained q member) calls transfers ▸ member
  · refine fun member => ⟨attained point member, fun other attains calls transfers => ?_⟩
    obtain ⟨q, hq, _⟩ := above attains
    obtain rfl := apart point member q hq (by omega) (by omega)
    ext <;> omega

/-- Go through the points, and leave out each that costs as much as the last one that was kept. -/
def thin (kept : Bound) : Bound → Bound
  | [] => kept.reverse
  | point :: rest => thin (if IsAbove (kept.take 1) point then kept else point :: kept) rest

theorem isAbove_thin {kept points : Bound} {cost : Nat × Nat} (h : IsAbove kept cost ∨ IsAbove points cost) :
    IsAbove (thin kept points) cost := by
  induction points generalizing kept with
  | nil => simpa [thin, IsAbove] using h
  | cons point rest ih =>
    refine ih ?_
    have := fun p => @List.mem_of_mem_take _ 1 p kept
    clear ih
    split <;> unfold IsAbove at * <;> grind

/-- The bound that says what both do. -/
def join (one other : Bound) : Bound :=
  thin [] <| (one.flatMap fun p => other.map fun q => (max p.1 q.1, max p.2 q.2)).mergeSort fun p q =>
    p.1 < q.1 || (p.1 == q.1 && p.2 ≤ q.2)

theorem join_sound (first : G.IsLowerBound one) (second : G.IsLowerBound other) : G.IsLowerBound (join one other) := by
  intro moves legal
  obtain ⟨p, hp, _⟩ := first moves legal
  obtain ⟨q, hq, _⟩ := second moves legal
  refine isAbove_thin (cost := (G.calls moves, G.transfers moves))
    (.inr ⟨(max p.1 q.1, max p.2 q.2), ?_, by simp only; omega⟩)
  exact List.mem_mergeSort.2 (List.mem_flatMap.2 ⟨p, hp, List.mem_map_of_mem hq⟩)

/-- A bound on the moves that are not compulsory, as one on all moves. -/
def onTop (D : Dag G) (extra : Bound) : Bound :=
  let calls := compulsoryCalls G
  let transfers := compulsoryTransfers D
  extra.map fun point => (calls + point.1, transfers + point.2)

theorem onTop_sound (D : Dag G) {extra : Bound} (h : ∀ P : Play G, IsAbove extra (P.extraCalls, P.extraTransfers)) :
    G.IsLowerBound (onTop D extra) := fun moves legal => by
  let P : Play G := ⟨D, moves, legal⟩
  obtain ⟨point, member, calls, transfers⟩ := h P
  exact ⟨_, List.mem_map_of_mem member, Nat.le_trans (Nat.add_le_add_left calls _) P.le_calls,
    Nat.le_trans (Nat.add_le_add_left transfers _) (P.le_transfers D)⟩

/-- A bound on the extra moves of schedules that compute nothing twice, as one for all schedules. -/
def orAgain (G : Game) (once : Bound) : Bound := once ++ if G.recompute then [(leastCost G, 0)] else []

theorem isAbove_orAgain {once : Bound} (P : Play G) (h : P.Once → IsAbove once (P.extraCalls, P.extraTransfers)) :
    IsAbove (orAgain G once) (P.extraCalls, P.extraTransfers) := by
  rcases P.once_or_again with once | ⟨allowed, le⟩
  · exact (h once).imp fun _ => And.imp_left (List.mem_append_left _)
  · exact ⟨(leastCost G, 0), by simp [orAgain, allowed], le, Nat.zero_le _⟩

def trivialBound (D : Dag G) : Bound := onTop D (if isTooTight D then [] else [(0, 0)])

theorem trivialBound_sound (D : Dag G) : G.IsLowerBound (trivialBound D) :=
  onTop_sound D fun P => by simp [P.not_tooTight D, IsAbove]

/-- A lower bound, with its proof. -/
abbrev Proved (G : Game) := { bound : Bound // G.IsLowerBound bound }

def proveOnTop (D : Dag G) (extra : Bound) (h : ∀ P : Play G, IsAbove extra (P.extraCalls, P.extraTransfers)) :
    Proved G := ⟨onTop D extra, onTop_sound D h⟩

end Verify.Pebbling
