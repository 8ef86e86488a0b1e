import Verify.Pebbling.Bounds

/-!
# The definitions give the known values

A slip in the rules could let every schedule pass, or none. So here are small games whose answers are known, with both
bounds. The kernel plays each schedule by the definitions, and nothing here uses the checker.
-/

namespace Verify.Pebbling.Examples

/-! ## Tools -/

section
variable {G : Game} {p : Position} {v : Nat}

instance : Decidable (G.IsSink v) := by unfold Game.IsSink; infer_instance
instance : Decidable (G.CanCompute p v) := by unfold Game.CanCompute; infer_instance
instance {move : Move} : Decidable (G.Allows p move) := by cases move <;> simp only [Game.Allows] <;> infer_instance
instance : Decidable (G.Fits p) := by unfold Game.Fits; infer_instance

instance : Decidable (G.IsEnd p) :=
  decidable_of_iff (∀ v < G.n, G.IsSink v → if G.inputs = .memory then p.blue v else p.emitted v)
    ⟨fun h v sink => h v sink.1 sink, fun h v _ => h v⟩

instance finishes (p : Position) : ∀ moves, Decidable (G.Finishes p moves)
  | [] => inferInstanceAs (Decidable (_ ∧ _))
  | move :: rest => have := finishes (p.after move) rest; inferInstanceAs (Decidable (_ ∧ _ ∧ _))

instance {moves : List Move} : Decidable (G.IsSchedule moves) := finishes _ _

/-- A graph whose nodes come after their parents is a DAG. -/
def dagOfSorted (sorted : ∀ v < G.n, (G.parents v).Nodup ∧ ∀ u ∈ G.parents v, u < v) : Dag G where
  rank := id
  edges := []
  read := .ofList ((List.range G.n).flatMap G.parents)
  ranked edge := have lt := (sorted _ edge.1).2 _ edge.2; ⟨Nat.lt_trans lt edge.1, lt, edge.1⟩
  distinct v below := (sorted v below).1
  edge_of_mem := nofun
  read_iff := by simp [Edge, Std.HashSet.contains_ofList]

theorem isSink_eq (D : Dag G) : D.isSink = fun v => decide (G.IsSink v) := by funext v; simp [← D.isSink_iff]

end

/-- A game without weights, from the parents of each node. -/
def game (parents : List (List Nat)) (context : Nat) (memory : Option Nat) (inputs : Inputs) (sliding := false) :
    Game :=
  { n := parents.length, parents := (parents.getD · []), size _ := 1, cost _ := 1, recompute := true
    context, memory, inputs, sliding }

open Move

/-! ## A chain of two steps, with its input in memory -/

def chain (context : Nat) : Game := game [[], [0], [1]] context none .memory

theorem chain_frontier (point : Nat × Nat) : (chain 2).OnFrontier point ↔ point = (2, 2) := by
  have attained : (chain 2).Attains (2, 2) := ⟨[load 0, compute 1, evict 0, compute 2, store 2], by decide +kernel⟩
  have bound : (chain 2).IsLowerBound [(2, 2)] :=
      Implies.sound (h := trivialBound_sound (dagOfSorted (by decide))) <| by
    simp only [trivialBound, onTop, isTooTight, compulsoryTransfers, isSink_eq]
    decide +kernel
  simpa using onFrontier_iff (by simpa using attained) bound (by decide) point

theorem chain_infeasible : ¬ (chain 1).IsFeasible := fun ⟨moves, legal⟩ =>
  have D : Dag (chain 1) := dagOfSorted (by decide)
  absurd (Play.not_tooTight D ⟨D, moves, legal⟩) (by simp only [isTooTight, isSink_eq]; decide +kernel)

-- An output is stored, a source is not computed, and a value that is dropped from both colours is lost.
example : ¬ (chain 2).IsSchedule [load 0, compute 1, evict 0, compute 2, emit 2] := by decide +kernel
example : ¬ (chain 2).IsSchedule [compute 0, compute 1, evict 0, compute 2, store 2] := by decide +kernel
example : ¬ (chain 2).IsSchedule [delete 0, load 0, compute 1, evict 0, compute 2, store 2] := by decide +kernel

-- Each compute is paid for, and a second one needs the rule that allows it.
def twice := [load 0, compute 1, evict 1, compute 1, evict 0, compute 2, store 2]
example : (chain 2).IsSchedule twice ∧ (chain 2).calls twice = 3 := by decide +kernel
example : ¬ { chain 2 with recompute := false }.IsSchedule twice := by decide +kernel

-- With weights, a value takes its size in context, and that is the price of moving it.
def heavy (context : Nat) : Game := { chain context with size := ([3, 1, 5].getD · 0), cost := (10 * ·) }
example : (heavy 6).Attains (30, 8) := ⟨[load 0, compute 1, evict 0, compute 2, store 2], by decide +kernel⟩
example : ¬ (heavy 5).IsSchedule [load 0, compute 1, evict 0, compute 2, store 2] := by decide +kernel

/-! ## A pyramid of height 2 takes 4 black pebbles, and 3 with sliding -/

def pyramid (pebbles : Nat) (sliding : Bool) : Game :=
  game [[], [], [], [0, 1], [1, 2], [3, 4]] pebbles (some 0) .free sliding

theorem pyramid_feasible : (pyramid 4 false).IsFeasible :=
  ⟨[compute 0, compute 1, compute 3, evict 0, compute 2, compute 4, evict 1, compute 5, emit 5], by decide +kernel⟩

theorem pyramid_feasible_sliding : (pyramid 3 true).IsFeasible :=
  ⟨[compute 0, compute 1, slide 3 0, compute 2, slide 4 1, slide 5 3, emit 5], by decide +kernel⟩

/-- The later of the two middle nodes is computed while the other is red. -/
theorem pyramid_needs {pebbles : Nat} {sliding : Bool} (feasible : (pyramid pebbles sliding).IsFeasible) :
    (if sliding then 3 else 4) ≤ pebbles := by
  obtain ⟨moves, legal⟩ := feasible
  let G := pyramid pebbles sliding
  let P : Play G := ⟨dagOfSorted (by simp only [G, pyramid, game]; decide), moves, legal⟩
  have edge (u v : Nat) (h : Edge (pyramid 0 false) u v := by decide) : Edge G u v := h
  have room (t : Nat) (nodes : List Nat) (distinct : nodes.Nodup) (red : ∀ v ∈ nodes, P.red t v) :
      nodes.length ≤ pebbles :=
    Nat.le_trans (Nat.le_of_eq (by simp [G, pyramid, game]))
      (Nat.le_trans (total_le_room distinct fun v h => ⟨Play.lt_of_red (red v h), red v h⟩) (P.fits t).1)
  have crowded {t a b v other : Nat} (enters : P.Enters t v) (red : P.red t other) (left : Edge G a v)
      (right : Edge G b v) (distinct : [v, a, b, other].Nodup) : (if sliding then 3 else 4) ≤ pebbles := by
    have makes := enters.resolve_right fun loads => absurd (Nat.le_trans (total_le_room (G := G) (l := [v]) (by simp)
      (by simpa using ⟨left.1, (P.rules t v).load loads⟩)) ((P.fits t).2 0 rfl)) (Nat.not_succ_le_zero 0)
    have computes := makes.computes left.not_given
    have before : ∀ u ∈ [a, b, other], P.red t u := by simp [computes.parent_red left, computes.parent_red right, red]
    cases sliding
    · refine room (t + 1) _ distinct (List.forall_mem_cons.2 ⟨(P.rules t v).enters enters, fun u h => ?_⟩)
      exact Decidable.by_contra fun gone => nomatch (makes.keeps.2 u (before u h) (by simpa using gone)).1
    · exact room t _ (List.nodup_cons.1 distinct).2 before
  obtain ⟨s, _, enters, _, stays⟩ := Play.last_entry ((P.computes_child (edge 3 5)).parent_red (edge 3 5))
  obtain ⟨t, _, enters', _, stays'⟩ := Play.last_entry ((P.computes_child (edge 3 5)).parent_red (edge 4 5))
  rcases Nat.lt_trichotomy s t with lt | rfl | lt
  · exact crowded enters' (stays t lt (by omega)) (edge 1 4) (edge 2 4) (by decide)
  · exact absurd (enters.unique enters') (by decide)
  · exact crowded enters (stays' s lt (by omega)) (edge 0 3) (edge 1 3) (by decide)

/-! ## Two streamed values, which cannot trade places while context and memory are full -/

def pair (memory : Nat) : Game := game [[], []] 1 (some memory) .stream

-- They arrive once each, and in order.
example : (pair 0).IsSchedule [input 0, emit 0, evict 0, input 1, emit 1] := by decide +kernel
example : ¬ (pair 0).IsSchedule [input 1, emit 1, evict 1, input 0, emit 0] := by decide +kernel
example : ¬ (pair 0).IsSchedule [input 0, evict 0, input 0, emit 0, evict 0, input 1, emit 1] := by decide +kernel

/-- Node 0 is in memory, and node 1 in context. -/
def full : Position := [input 0, store 0, evict 0, input 1].foldl Position.after (pair 1).start

def IsSwapped (p : Position) : Prop := p.red 0 ∧ p.blue 1

example : (pair 1).Finishes full [emit 1, evict 1, load 0, emit 0] := by decide +kernel

/-- One more slot is enough. -/
theorem swap_with_room : ∃ moves, (pair 2).Finishes full moves ∧ IsSwapped (moves.foldl Position.after full) :=
  ⟨[emit 1, store 1, evict 1, load 0, emit 0], by unfold IsSwapped; decide +kernel⟩

theorem no_swap {moves : List Move} (legal : (pair 1).Finishes full moves) :
    ¬ IsSwapped (moves.foldl Position.after full) := by
  -- Neither has moved, or one of them is lost.
  suffices ∀ p, (pair 1).Finishes p moves → p.made 0 ∧ p.made 1 ∧
      (!p.red 0 && !p.blue 1 || !p.red 0 && !p.blue 0 || !p.red 1 && !p.blue 1) →
      ¬ IsSwapped (moves.foldl Position.after p) from this full legal (by decide +kernel)
  clear legal
  induction moves with
  | nil => grind [IsSwapped]
  | cons move rest ih =>
    refine fun p legal stuck => ih _ legal.2.2 ?_
    have allowed := legal.2.1
    have fits := fits_of_finishes legal.2.2
    have given : ∀ v < 2, (pair 1).given v := by decide
    have room (set : Nat → Bool) (h : (pair 1).room set ≤ 1) : !(set 0 && set 1) := by
      cases h0 : set 0 <;> cases h1 : set 1 <;> simp [Game.room, sumTo, pair, game, List.range_succ, h0, h1] at h ⊢
    have red := room _ fits.1
    have blue := room _ (fits.2 1 rfl)
    clear ih legal fits room
    cases move <;> simp only [Position.after, add, remove, Game.Allows] at allowed red blue ⊢
    case compute | slide => first | exact absurd (given _ allowed.1) allowed.2.1 | exact nomatch allowed.2.1
    all_goals clear given; grind

end Verify.Pebbling.Examples
