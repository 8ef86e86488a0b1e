import Verify.Labels.Sets

/-!
# The game, backwards

A *position* is what the rest of a game needs: the values `R` in context, and `B` in memory. A sink that is still to be
emitted counts as blue, but takes no room, and is stored for nothing. `Reaches R B k c t` says that some game gets
there, with at most `k` *productive* moves (computes and arrivals), `c` calls and `t` transfers. It is defined by the
last move that the position needs, so no pebble is dead, and none has to be dropped.

Take b = f(a), with a in memory. "b blue" is reached by a store from "b red", that by a compute from "a red", and that
by a load from "a blue", which is a start. So `Reaches ∅ {b} 1 1 2`.

A position does not say what has been computed. Its values and their ancestors have been, and that is all that is kept
of the rules against recomputation and of the order of the stream. This can only let more games through.
-/

namespace Verify.Labels

/-- A game in sets. What is `streamed` is made like any other node, for nothing. -/
structure Rules where
  n : Nat
  parents : Nat → Nodes
  (stored streamed emitted : Nodes)
  (sizeOf costOf : Nat → Nat)
  (context memory : Nat)
  (recompute sliding : Bool)
  no_loop : ∀ v, v ∉ parents v
  parent : ∀ {u v}, u ∈ parents v → u < n ∧ v < n ∧ u ∉ emitted ∧ v ∉ stored
  source : ∀ {v}, v ∈ stored → v < n ∧ v ∉ streamed ∧ v ∉ emitted ∧ costOf v = 0

namespace Rules
variable (G : Rules)

def size : Weights := ⟨G.n, G.sizeOf⟩
def cost : Weights := ⟨G.n, G.costOf⟩

def UnitSizes : Prop := ∀ v < G.n, G.sizeOf v = 1

inductive Ancestor (u : Nat) : Nat → Prop
  | parent {v} : u ∈ G.parents v → Ancestor u v
  | step {v w} : Ancestor u w → w ∈ G.parents v → Ancestor u v

/-- The ancestors of these nodes. -/
def above (X : Nodes) : Nodes := ⟨fun u => ∃ v ∈ X, G.Ancestor u v⟩

/-- A value of size 0 can stay in context, so it need not be computed twice. -/
def Repeatable (v : Nat) : Prop := G.recompute ∧ v ∉ G.streamed ∧ 0 < G.sizeOf v

/-- Node `v` may be the last one that is made on the way to the values `X`. -/
structure InTurn (v : Nat) (X : Nodes) : Prop where
  node : v < G.n ∧ v ∉ G.stored
  again : v ∈ G.above X → G.Repeatable v
  order : v ∈ G.streamed → ∀ u ∈ X ∪ G.above X, u ∈ G.streamed → u ≤ v

/-- There is room to make `v` while `R` is kept: before the move, and after it, perhaps without a parent. -/
def CanMake (R : Nodes) (v : Nat) : Prop :=
  G.size ((R ∪ G.parents v) \ {v}) ≤ G.context ∧
    ∃ over, (over ∈ G.parents v → G.sliding) ∧ G.size (R ∪ {v} ∪ (G.parents v \ {over})) ≤ G.context

inductive Reaches : Nodes → Nodes → Int → Int → Int → Prop
  | start {R B k c t} : R ⊆ ∅ → B ⊆ G.stored → G.size (B \ G.emitted) ≤ G.memory → 0 ≤ k ∧ 0 ≤ c ∧ 0 ≤ t →
      Reaches R B k c t
  | load {R B k c t} (u) : u ∈ R → u ∉ G.emitted → G.size R ≤ G.context →
      Reaches (R \ {u}) (B ∪ {u}) k c (t - G.size {u}) → Reaches R B k c t
  | store {R B k c t} (u) : u ∈ B → G.size (B \ G.emitted) ≤ G.memory →
      Reaches (R ∪ {u}) (B \ {u}) k c (t - G.size ({u} \ G.emitted)) → Reaches R B k c t
  | make {R B k c t} (v) : v ∈ R → G.InTurn v (R ∪ B) → G.CanMake R v →
      Reaches ((R ∪ G.parents v) \ {v}) B (k - 1) (c - G.cost {v}) t → Reaches R B k c t

variable {G} {R B R' B' X Y : Nodes} {k c t k' c' t' : Int} {u v : Nat}

theorem UnitSizes.single (unit : G.UnitSizes) (below : v < G.n) : G.size {v} = 1 :=
  (G.size.single v).trans ((if_pos below).trans (unit v below))

/-! ## Ancestors -/

theorem Ancestor.trans {w : Nat} (first : G.Ancestor u v) (second : G.Ancestor v w) : G.Ancestor u w := by
  induction second with
  | parent h => exact first.step h
  | step _ h ih => exact ih.step h

theorem Ancestor.iff : G.Ancestor u v ↔ u ∈ G.parents v ∨ ∃ w ∈ G.parents v, G.Ancestor u w :=
  ⟨fun | .parent h => .inl h | .step h mem => .inr ⟨_, mem, h⟩,
    fun | .inl h => .parent h | .inr ⟨_, mem, h⟩ => h.step mem⟩

theorem Ancestor.made (h : G.Ancestor u v) : v < G.n ∧ v ∉ G.stored := by
  cases h with | parent h | step _ h => exact ⟨(G.parent h).2.1, (G.parent h).2.2.2⟩

theorem parents_above (mem : v ∈ X) : G.parents v ⊆ G.above X := fun _ h => ⟨v, mem, .parent h⟩

/-- Stored sources have no ancestors, and ancestors add none. -/
theorem above_mono (G : Rules) (Y X : Nodes) (sub : Y ⊆ X ∪ G.above X ∪ G.stored := by sets) :
    G.above Y ⊆ G.above X := by
  rintro u ⟨v, mem, h⟩
  obtain (mem | ⟨w, mem, further⟩) | mem := sub v mem
  · exact ⟨v, mem, h⟩
  · exact ⟨w, mem, h.trans further⟩
  · exact absurd mem h.made.2

/-- When a node is undone, only its parents can cease to be ancestors. -/
theorem above_undone (G : Rules) (R B : Nodes) (v : Nat) :
    G.above (R ∪ B) ⊆ G.above ((R ∪ G.parents v) \ {v} ∪ B) ∪ G.parents v := by
  rintro u ⟨w, mem, h⟩
  by_cases same : w = v
  · obtain h | ⟨p, mem, h⟩ := Ancestor.iff.1 (same ▸ h)
    · exact .inr h
    · exact .inl ⟨p, by have := G.no_loop v; sets, h⟩
  · exact .inl ⟨w, by sets, h⟩

theorem InTurn.mono (turn : G.InTurn v X) (sub : Y ⊆ X ∪ G.above X ∪ G.stored := by sets) : G.InTurn v Y := by
  have above := G.above_mono Y X sub
  refine ⟨turn.node, fun h => turn.again (above v h), fun streamed u mem h => turn.order streamed u ?_ h⟩
  have := @G.source u
  sets

/-! ## Room for a compute -/

/-- Values that the compute does not touch can give their room to others. -/
theorem CanMake.swap (room : G.CanMake R v) (out new : Nodes) (smaller : G.size new ≤ G.size out)
    (h : out ⊆ (R \ G.parents v) \ {v} ∧ R' ⊆ R \ out ∪ new := by sets) : G.CanMake R' v := by
  obtain ⟨before, over, sliding, after⟩ := room
  have := G.size.exchange ((R' ∪ G.parents v) \ {v}) out ((R ∪ G.parents v) \ {v}) new
  have := G.size.exchange (R' ∪ {v} ∪ (G.parents v \ {over})) out (R ∪ {v} ∪ (G.parents v \ {over})) new
  exact ⟨by omega, over, sliding, by omega⟩

theorem CanMake.mono (room : G.CanMake R v) (sub : R' ⊆ R := by sets) : G.CanMake R' v :=
  room.swap ∅ ∅ (Nat.le_refl _)

theorem CanMake.fits (room : G.CanMake R v) : G.size R ≤ G.context :=
  let ⟨_, _, _, after⟩ := room
  Nat.le_trans (G.size.mono _ _) after

theorem canMake_iff (plain : G.sliding = false) : G.CanMake R v ↔ G.size (R ∪ {v} ∪ G.parents v) ≤ G.context :=
  ⟨fun ⟨_, _, _, after⟩ => Nat.le_trans (G.size.mono _ _) after, fun h =>
    ⟨Nat.le_trans (G.size.mono _ _) h, v, (absurd · (G.no_loop v)), Nat.le_trans (G.size.mono _ _) h⟩⟩

/-! ## What a game reaches -/

namespace Reaches

theorem red_fits (h : G.Reaches R B k c t) : G.size R ≤ G.context := by
  induction h with
  | start none => exact Nat.le_trans (G.size.mono _ ∅ none) (by simp)
  | load _ _ _ fits => exact fits
  | store _ _ _ _ ih => exact Nat.le_trans (G.size.mono _ _) ih
  | make _ _ _ room => exact room.fits

theorem blue_fits (h : G.Reaches R B k c t) : G.size (B \ G.emitted) ≤ G.memory := by
  induction h with
  | start _ _ fits | store _ _ fits => exact fits
  | load _ _ _ _ _ ih => exact Nat.le_trans (G.size.mono _ _) ih
  | make _ _ _ _ _ ih => exact ih

theorem nonneg (h : G.Reaches R B k c t) : 0 ≤ k ∧ 0 ≤ c ∧ 0 ≤ t := by
  induction h <;> omega

theorem node_lt (h : G.Reaches R B k c t) : ∀ u ∈ R ∪ B, u < G.n := by
  intro u mem
  induction h with
  | start => have := @G.source u; sets
  | load | store => sets
  | make _ _ turn => have := turn.node; sets

/-- No dead pebbles: a game that reaches a position reaches any part of it. -/
theorem mono (h : G.Reaches R B k c t) (sub : R' ⊆ R ∧ B' ⊆ B := by sets)
    (le : k ≤ k' ∧ c ≤ c' ∧ t ≤ t' := by omega) : G.Reaches R' B' k' c' t' := by
  induction h generalizing R' B' k' c' t' with
  | start _ _ fits => exact start (by sets) (by sets) (Nat.le_trans (G.size.mono _ _) fits) (by omega)
  | load u _ counted fits _ ih =>
    by_cases mem : u ∈ R'
    · exact load u mem counted (Nat.le_trans (G.size.mono _ _ sub.1) fits) (ih (by clear ih; sets) (by omega))
    · exact ih (by clear ih; sets) (by omega)
  | store u _ fits _ ih =>
    by_cases mem : u ∈ B'
    · exact store u mem (Nat.le_trans (G.size.mono _ _) fits) (ih (by clear ih; sets) (by omega))
    · exact ih (by clear ih; sets) (by omega)
  | make v _ turn room _ ih =>
    by_cases mem : v ∈ R'
    · exact make v mem turn.mono (room.mono sub.1) (ih (by clear ih; sets) (by omega))
    · exact ih (by clear ih; sets) (by omega)

/-- Go on by loading the values `L`. -/
theorem loads (h : G.Reaches R B k c t) (L : Nodes) (fits : G.size R' ≤ G.context)
    (sub : R' ⊆ R ∪ L ∧ L ⊆ B \ G.emitted ∧ B' ⊆ B := by sets) (le : t + G.size L ≤ t' := by omega) :
    G.Reaches R' B' k c t' := by
  induction L using Nodes.induction G.n generalizing R' B' t' with | _ L ih
  by_cases left : ∃ u ∈ L, u ∈ R'
  · obtain ⟨u, mem, red⟩ := left
    have blue := sub.2.1 u mem
    replace ih := @ih u mem (h.node_lt u (.inr blue.1)) (R' \ {u}) (B' ∪ {u}) (t' - G.size {u})
    have := G.size.pack (L \ {u}) {u} L
    exact load u red blue.2 fits (ih (Nat.le_trans (G.size.mono _ _ fun _ h => h.1) fits) (by sets) (by omega))
  · clear ih; exact h.mono

/-- Go on by storing or emitting the values `S`. -/
theorem stores (h : G.Reaches R B k c t) (S : Nodes) (fits : G.size (B' \ G.emitted) ≤ G.memory)
    (sub : B' ⊆ B ∪ S ∧ S ⊆ R ∧ R' ⊆ R := by sets) (le : t + G.size (S \ G.emitted) ≤ t' := by omega) :
    G.Reaches R' B' k c t' := by
  induction S using Nodes.induction G.n generalizing R' B' t' with | _ S ih
  by_cases left : ∃ u ∈ S, u ∈ B'
  · obtain ⟨u, mem, blue⟩ := left
    replace ih := @ih u mem (h.node_lt u (.inl (sub.2.1 u mem))) (R' ∪ {u}) (B' \ {u}) (t' - G.size ({u} \ G.emitted))
    have := G.size.pack ((S \ {u}) \ G.emitted) ({u} \ G.emitted) (S \ G.emitted)
    exact store u blue fits (ih (Nat.le_trans (G.size.mono _ _) fits) (by sets) (by omega))
  · clear ih; exact h.mono

/-- If memory has room for everything, the sources can stay there. -/
theorem keep_sources (h : G.Reaches R B k c t) (roomy : ∀ A, G.size A ≤ G.memory) :
    G.Reaches R (B ∪ G.stored) k c t := by
  induction h with
  | start none _ _ le => exact start none (by sets) (roomy _) le
  | load u mem counted fits _ ih => exact load u mem counted fits ih.mono
  | store u _ _ _ ih => exact ih.stores {u} (roomy _)
  | make v mem turn room _ ih => exact make v mem turn.mono room ih

end Reaches
end Rules
end Verify.Labels
