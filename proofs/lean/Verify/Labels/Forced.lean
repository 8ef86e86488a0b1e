import Verify.Labels.Rules

/-!
# Forced steps

Let a value of a position be an ancestor of none of the others. Then its last move can often be put at the very end of
the game at no cost, and no other step back need be tried.

For c = f(a, b), take the position "c and a red". Wherever the game held c, it can hold b in its place. So it also
reaches "a and b red", with one call fewer.
-/

namespace Verify.Labels.Rules
variable {G : Rules} {R B N : Nodes} {k c t : Int} {v : Nat}

/-- The set `N` if `v` is in `A`, and otherwise nothing. -/
def inPlaceOf (N : Nodes) (v : Nat) (A : Nodes) : Nodes := ⟨fun u => v ∈ A ∧ u ∈ N⟩

@[grind norm] theorem mem_inPlaceOf {A : Nodes} {u : Nat} : u ∈ inPlaceOf N v A ↔ v ∈ A ∧ u ∈ N := .rfl

theorem size_inPlaceOf (A : Nodes) (small : v ∈ A → G.size N ≤ G.size {v}) :
    G.size (inPlaceOf N v A) ≤ G.size (A ∩ {v}) := by
  by_cases mem : v ∈ A
  · exact Nat.le_trans (G.size.mono _ N) (Nat.le_trans (small mem) (G.size.mono _ _))
  · exact G.size.mono _ _

/-- Some parents `N` of a value that nothing needs can stand in for it, if they are no larger. -/
theorem Reaches.stand_in (h : G.Reaches R B k c t) (made : v ∉ G.stored) (parents : N ⊆ G.parents v)
    (small : G.size N ≤ G.size {v}) (mem : v ∈ R ∪ B) (last : v ∉ G.above (R ∪ B))
    (blue : v ∈ B → G.size N ≤ G.size ({v} \ G.emitted)) :
    G.Reaches (R \ {v} ∪ inPlaceOf N v R) (B \ {v} ∪ inPlaceOf N v B) (k - 1) (c - G.cost {v})
      (t - G.size ((B ∩ {v}) \ G.emitted) + G.size (inPlaceOf N v B)) := by
  have counted : ∀ u ∈ N, u ∉ G.emitted ∧ u ≠ v := fun u mem =>
    ⟨(G.parent (parents u mem)).2.2.1, fun same => G.no_loop v (same ▸ parents u mem)⟩
  induction h with
  | start => sets
  | @load R B k c t u red kept fits _ ih =>
    rw [show R \ {u} ∪ (B ∪ {u}) = R ∪ B by clear ih; exact Nodes.ext] at ih
    replace ih := ih mem last fun h => h.elim blue fun same => Nat.le_trans small (G.size.mono _ _ (by clear ih; sets))
    have := G.size_inPlaceOf R fun _ => small
    have := G.size.exchange (R \ {v} ∪ inPlaceOf N v R) (R ∩ {v}) R (inPlaceOf N v R)
    by_cases same : u = v
    · subst same
      have := G.size.mono (inPlaceOf N u (B ∪ {u})) N
      have := G.size.mono {u} (((B ∪ {u}) ∩ {u}) \ G.emitted)
      have : G.size ((B ∩ {u}) \ G.emitted) + G.size N ≤ G.size {u} + G.size (inPlaceOf N u B) := by
        by_cases held : u ∈ B
        · exact G.size.exchange _ _ _ _
        · have := G.size.eq_zero ((B ∩ {u}) \ G.emitted)
          omega
      exact ih.loads N (by omega)
    · have := G.size.mono (inPlaceOf N v (B ∪ {u})) (inPlaceOf N v B)
      have := G.size.mono ((B ∩ {v}) \ G.emitted) (((B ∪ {u}) ∩ {v}) \ G.emitted)
      exact ih.loads {u} (by omega)
  | @store R B k c t u held fits _ ih =>
    rw [show R ∪ {u} ∪ B \ {u} = R ∪ B by clear ih; exact Nodes.ext] at ih
    replace ih := ih mem last fun h => blue h.1
    have : G.size (inPlaceOf N v B) ≤ G.size ((B ∩ {v}) \ G.emitted) := by
      by_cases mem : v ∈ B
      · exact Nat.le_trans (G.size.mono _ N) (Nat.le_trans (blue mem) (G.size.mono _ _))
      · exact G.size.mono _ _
    have := G.size.exchange ((B \ {v} ∪ inPlaceOf N v B) \ G.emitted) ((B ∩ {v}) \ G.emitted) (B \ G.emitted)
      (inPlaceOf N v B)
    by_cases same : u = v
    · subst same
      have := G.size.pack (inPlaceOf N u (B \ {u})) (N \ G.emitted) (inPlaceOf N u B)
      have := G.size.mono ((B ∩ {u}) \ G.emitted) ({u} \ G.emitted)
      exact ih.stores N (by omega)
    · have := G.size.mono (inPlaceOf N v (B \ {u})) (inPlaceOf N v B)
      have := G.size.mono ((B ∩ {v}) \ G.emitted) (((B \ {u}) ∩ {v}) \ G.emitted)
      exact ih.stores {u} (by omega)
  | @make R B k c t w red turn room before ih =>
    have reads := G.parents_above (X := R ∪ B) (.inl red)
    have needs := G.parents_above mem
    replace ih := fun mem => ih mem (fun h => last (G.above_mono _ (R ∪ B) (by clear ih; sets) v h)) blue
    by_cases same : w = v
    · subst same
      by_cases older : w ∈ B
      · exact (ih (.inr older)).mono
      · have := G.size.mono ((B ∩ {w}) \ G.emitted) (inPlaceOf N w B)
        exact before.mono
    · replace ih := ih (by clear ih; sets)
      by_cases stands : w ∈ inPlaceOf N v R
      · exact ih.mono
      · exact make w (.inl ⟨red, same⟩) turn.mono
          (room.swap (R ∩ {v}) (inPlaceOf N v R) (G.size_inPlaceOf R fun _ => small)) ih.mono

/-- A value that nothing needs can be left out, with its compute and its store. -/
theorem Reaches.erase (h : G.Reaches R B k c t) (made : v ∉ G.stored) (mem : v ∈ R ∪ B) (last : v ∉ G.above (R ∪ B)) :
    G.Reaches (R \ {v}) (B \ {v}) (k - 1) (c - G.cost {v}) (t - G.size ((B ∩ {v}) \ G.emitted)) :=
  have := G.size.eq_zero (inPlaceOf ∅ v B)
  (h.stand_in (N := ∅) made nofun (by simp) mem last (by simp)).mono

/-- **A forced compute.** -/
theorem Reaches.forced_compute (h : G.Reaches R B k c t) (made : v ∉ G.stored) (mem : v ∈ R ∪ B)
    (last : v ∉ G.above (R ∪ B)) (small : G.size (G.parents v \ R) ≤ G.size ({v} \ B)) :
    G.Reaches ((R ∪ G.parents v) \ {v}) (B \ {v}) (k - 1) (c - G.cost {v}) (t - G.size ((B ∩ {v}) \ G.emitted)) := by
  have := G.size.mono ({v} \ B) {v}
  have none : v ∈ B → G.size ({v} \ B) = 0 := fun _ => G.size.eq_zero _
  replace h := h.stand_in (N := G.parents v \ R) made (fun _ h => h.1) (by omega) mem last
    fun blue => by have := none blue; omega
  by_cases blue : v ∈ B
  · have := none blue
    have := G.size.mono (inPlaceOf (G.parents v \ R) v B) (G.parents v \ R)
    have := G.size.cover ((R ∪ G.parents v) \ {v}) (R \ {v} ∪ inPlaceOf (G.parents v \ R) v R) (G.parents v \ R)
    have := h.red_fits
    have : ∀ u ∈ G.parents v, u ∉ G.emitted := fun _ mem => (G.parent mem).2.2.1
    exact h.loads (G.parents v \ R) (by omega)
  · have := G.size.eq_zero (inPlaceOf (G.parents v \ R) v B)
    exact h.mono

/-- The source `s` has stayed in memory all along. In its place, the values `U` have stayed in context. -/
def Stays (G : Rules) (s : Nat) (R B : Nodes) (k c t : Int) : Prop :=
  ∃ U, U ⊆ B \ G.emitted ∧ G.size U ≤ G.size (R ∩ {s}) ∧
    G.Reaches (R \ {s} ∪ U) (B \ U ∪ {s}) k c (t - G.size (R ∩ {s}) - G.size U)

/-- As soon as there is room, those values are stored. -/
theorem Stays.settle (h : G.Stays v R B k c t) (fits : G.size ((B ∪ {v}) \ G.emitted) ≤ G.memory) :
    G.Reaches (R \ {v}) (B ∪ {v}) k c (t - G.size (R ∩ {v})) := by
  obtain ⟨U, sub, _, h⟩ := h
  have := G.size.mono (U \ G.emitted) U
  exact h.stores U fits

theorem Reaches.settled (h : G.Reaches (R \ {v}) (B ∪ {v}) k c (t - G.size (R ∩ {v}))) : G.Stays v R B k c t :=
  have := G.size.empty
  ⟨∅, nofun, by omega, h.mono⟩

theorem Reaches.stays (h : G.Reaches R B k c t) (source : v ∈ G.stored) (mem : v ∈ R ∪ B) (last : v ∉ G.above (R ∪ B))
    (roomy : G.UnitSizes ∨ G.size ((R ∪ B ∪ G.above (R ∪ B)) \ G.emitted) ≤ G.memory) : G.Stays v R B k c t := by
  induction h with
  | @start R B k c t none sources fits le =>
    have := G.size.eq_zero (R ∩ {v})
    exact ((start none sources fits le).mono).settled
  | @load R B k c t u red kept fits before ih =>
    rw [show R \ {u} ∪ (B ∪ {u}) = R ∪ B by clear ih; exact Nodes.ext] at ih
    obtain ⟨U, sub, small, h⟩ := ih mem last roomy
    clear ih roomy
    by_cases same : u = v
    · have := G.size.mono (R ∩ {v}) {u}
      exact before.mono.settled
    · rw [show (R \ {u}) ∩ {v} = R ∩ {v} from Nodes.ext] at h small
      have := G.size.mono (U ∩ B) U
      have := G.size.exchange (R \ {v} ∪ U ∩ B) (R ∩ {v}) R U
      have := G.size.mono ({u} \ U) {u}
      exact ⟨U ∩ B, by sets, by omega, h.loads ({u} \ U) (by omega)⟩
  | @store R B k c t u held fits before ih =>
    rw [show R ∪ {u} ∪ B \ {u} = R ∪ B by clear ih; exact Nodes.ext] at ih
    replace ih := ih mem last roomy
    by_cases room : G.size ((B ∪ {v}) \ G.emitted) ≤ G.memory
    · have h := ih.settle (Nat.le_trans (G.size.mono _ _) room)
      have := G.size.mono (R ∩ {v}) ((R ∪ {u}) ∩ {v})
      have := G.size.mono (({u} \ {v}) \ G.emitted) ({u} \ G.emitted)
      exact (h.stores ({u} \ {v}) room).settled
    have unit := roomy.resolve_right fun h => room (Nat.le_trans (G.size.mono _ _) h)
    have out : v ∉ B := fun _ => room (Nat.le_trans (G.size.mono _ _) fits)
    clear roomy
    have same : (R ∪ {u}) ∩ {v} = R ∩ {v} := Nodes.ext
    by_cases emitted : u ∈ G.emitted
    · obtain ⟨U, sub, small, h⟩ := ih
      rw [same] at h small
      exact ⟨U, by sets, small, h.stores {u} (Nat.le_trans (G.size.mono _ _) h.blue_fits)⟩
    · -- Memory is full, so `u` stays in context.
      have := unit.single (before.node_lt u (.inl (.inr rfl)))
      have := unit.single (G.source source).1
      have := G.size.exchange ((B \ {u} ∪ {v}) \ G.emitted) {u} (B \ G.emitted) {v}
      have := G.size.mono {v} (R ∩ {v})
      have := G.size.mono {u} ({u} \ G.emitted)
      have h := ih.settle (by omega)
      rw [same] at h
      clear same
      exact ⟨{u}, by sets, by omega, h.mono⟩
  | @make R B k c t w red turn room before ih =>
    have reads := G.parents_above (X := R ∪ B) (.inl red)
    have made := turn.node.2
    have above := G.above_mono ((R ∪ G.parents w) \ {w} ∪ B) (R ∪ B) (by clear ih; sets)
    obtain ⟨U, sub, small, h⟩ := ih (by clear ih; sets) (fun h => last (above v h))
      (roomy.imp_right (Nat.le_trans (G.size.mono _ _ (by clear ih; sets))))
    clear ih roomy above
    rw [show ((R ∪ G.parents w) \ {w}) ∩ {v} = R ∩ {v} from Nodes.ext] at h small
    refine ⟨U, sub, small, ?_⟩
    by_cases stands : w ∈ U
    · exact h.mono
    · exact make w (by sets) turn.mono (room.swap (R ∩ {v}) U small) h.mono

/-- **A forced load,** of a source that nothing needs. Memory must hold it anyway, or have room for all that is made. -/
theorem Reaches.forced_load (h : G.Reaches R B k c t) (source : v ∈ G.stored) (red : v ∈ R) (last : v ∉ G.above (R ∪ B))
    (roomy : G.UnitSizes ∧ v ∈ B ∨ G.size ((R ∪ B ∪ G.above (R ∪ B)) \ G.emitted) ≤ G.memory) :
    G.Reaches (R \ {v}) (B ∪ {v}) k c (t - G.size {v}) := by
  have stays := h.stays source (.inl red) last (roomy.imp_left (·.1))
  have := G.size.mono {v} (R ∩ {v})
  refine (stays.settle ?_).mono
  obtain ⟨_, _⟩ | roomy := roomy
  · exact Nat.le_trans (G.size.mono _ _) h.blue_fits
  · exact Nat.le_trans (G.size.mono _ _) roomy

end Verify.Labels.Rules
