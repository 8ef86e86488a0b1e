import Verify.Labels.Steps

/-!
# What every game pays

A game that reaches a position has computed its values and their ancestors, stored the blue ones, and loaded each source
that it used. For b = f(a), with a in memory, "b blue" thus takes one call and two transfers.

More is known if some ancestor is dear. Cut down to the ancestors of a node, a game is one that computes that node. What
such a game must pay comes on top of the transfers of all other values.
-/

namespace Verify.Labels.Rules
variable {G : Rules} {R B A : Nodes} {k c t : Int} {v : Nat}

/-- The values that any game to the position has to store or to load. -/
def due (G : Rules) (R B : Nodes) : Nodes := (B \ G.stored) \ G.emitted ∪ (R ∪ G.above (R ∪ B)) ∩ G.stored

theorem above_sources (sub : A ⊆ G.stored) : G.above A ⊆ ∅ := fun _ ⟨v, mem, h⟩ => h.made.2 (sub v mem)

theorem due_load (mem : v ∈ R) : G.due R B ⊆ G.due (R \ {v}) (B ∪ {v}) ∪ {v} := by
  unfold due
  rw [show R \ {v} ∪ (B ∪ {v}) = R ∪ B from Nodes.ext]
  sets

theorem due_store (mem : v ∈ B) : G.due R B ⊆ G.due (R ∪ {v}) (B \ {v}) ∪ {v} \ G.emitted := by
  unfold due
  rw [show R ∪ {v} ∪ B \ {v} = R ∪ B from Nodes.ext]
  sets

theorem due_make (made : v ∉ G.stored) : G.due R B ⊆ G.due ((R ∪ G.parents v) \ {v}) B := by
  have := G.above_undone R B v
  unfold due
  sets

theorem Reaches.least_calls (h : G.Reaches R B k c t) : G.cost (R ∪ B ∪ G.above (R ∪ B)) ≤ c := by
  induction h with
  | @start R B =>
    have := G.above_sources (A := R ∪ B) (by sets)
    have := G.cost.eq_zero (R ∪ B ∪ G.above (R ∪ B)) fun u _ _ => (G.source (by sets)).2.2.2
    omega
  | @load R B _ _ _ u _ _ _ _ ih => rwa [show R \ {u} ∪ (B ∪ {u}) = R ∪ B from Nodes.ext] at ih
  | @store R B _ _ _ u _ _ _ ih => rwa [show R ∪ {u} ∪ B \ {u} = R ∪ B from Nodes.ext] at ih
  | @make R B _ _ _ v =>
    have := G.above_undone R B v
    have := G.cost.cover (R ∪ B ∪ G.above (R ∪ B))
      ((R ∪ G.parents v) \ {v} ∪ B ∪ G.above ((R ∪ G.parents v) \ {v} ∪ B)) {v}
    omega

/-- A game can be cut down to a set `A` that holds its own parents. That saves all that is due outside it. -/
theorem Reaches.restrict (h : G.Reaches R B k c t) (closed : ∀ v ∈ A, G.parents v ⊆ A) :
    G.Reaches (R ∩ A) (B ∩ A) k c (t - G.size (G.due R B \ A)) := by
  induction h with
  | @start R B _ _ _ none sources fits le =>
    have := G.above_sources (A := R ∪ B) (by sets)
    have := G.size.eq_zero (G.due R B \ A) (by unfold due; sets)
    exact (start none sources fits le).mono
  | @load R B _ _ _ u mem _ fits _ ih =>
    have := G.due_load (B := B) mem
    have := G.size.cover (G.due R B \ A) (G.due (R \ {u}) (B ∪ {u}) \ A) ({u} \ A)
    have := G.size.pack ({u} ∩ A) ({u} \ A) {u}
    exact ih.loads ({u} ∩ A) (Nat.le_trans (G.size.mono _ _) fits)
  | @store R B _ _ _ u mem fits _ ih =>
    have := G.due_store (R := R) mem
    have := G.size.cover (G.due R B \ A) (G.due (R ∪ {u}) (B \ {u}) \ A) (({u} \ G.emitted) \ A)
    have := G.size.pack (({u} ∩ A) \ G.emitted) (({u} \ G.emitted) \ A) ({u} \ G.emitted)
    exact ih.stores ({u} ∩ A) (Nat.le_trans (G.size.mono _ _) fits)
  | @make R B _ _ _ v mem turn room _ ih =>
    have := G.due_make (R := R) (B := B) turn.node.2
    have := G.size.mono (G.due R B \ A) (G.due ((R ∪ G.parents v) \ {v}) B \ A)
    by_cases inside : v ∈ A
    · have := closed v inside
      exact make v ⟨mem, inside⟩ turn.mono room.mono ih.mono
    · exact ih.mono

theorem Reaches.least_transfers (h : G.Reaches R B k c t) : G.size (G.due R B) ≤ t := by
  have := (h.restrict (A := ∅) nofun).nonneg
  have := G.size.mono (G.due R B) (G.due R B \ ∅)
  omega

/-- What a step adds to the heuristic: its compute if that is a repeat, each load but the first of a source, and the
store of each loaded value that is not blue anyway. -/
theorem Reaches.least_with_loads {L kept S : Nodes} (made : v ∉ G.stored) (loads : L ⊆ R \ {v})
    (older : B \ {v} ⊆ kept ∧ kept ⊆ B) (stores : S ⊆ (kept \ L) ∩ ((R \ L ∪ G.parents v) \ {v}))
    (before : G.Reaches ((R \ L ∪ G.parents v) \ {v}) ((kept ∪ L) \ S) k (c - G.cost {v})
      (t - G.size (L ∪ (B \ kept) \ G.emitted ∪ S))) :
    G.cost (R ∪ B ∪ G.above (R ∪ B)) + G.cost ({v} ∩ G.above (R ∪ B)) ≤ c ∧ G.size (G.due R B) +
      G.size (L \ (G.stored \ G.above (R ∪ B))) + G.size (L \ (B ∪ G.stored ∪ G.emitted)) ≤ t := by
  have calls := before.least_calls
  have transfers := before.least_transfers
  have loop := G.no_loop v
  let X := (R \ L ∪ G.parents v) \ {v} ∪ (kept ∪ L) \ S
  have above : G.above (R ∪ B) ⊆ G.above X ∪ G.parents v := by
    have := G.above_undone (R ∪ B) ∅ v
    rw [show R ∪ B ∪ ∅ = R ∪ B from Nodes.ext] at this
    exact fun u h => (this u h).imp_left (G.above_mono _ X (fun u h => .inl (.inl (by clear this; sets))) u)
  have := G.cost.exchange (R ∪ B ∪ G.above (R ∪ B)) ({v} ∩ G.above (R ∪ B)) (X ∪ G.above X) {v}
  have := G.size.pack (G.due R B) (L \ (B ∪ G.stored ∪ G.emitted)) (G.due R B ∪ L \ (B ∪ G.stored ∪ G.emitted))
    (by unfold due; sets)
  have := G.size.exchange (G.due R B ∪ L \ (B ∪ G.stored ∪ G.emitted)) (L \ (G.stored \ G.above (R ∪ B)))
    (G.due ((R \ L ∪ G.parents v) \ {v}) ((kept ∪ L) \ S)) (L ∪ (B \ kept) \ G.emitted ∪ S)
    (by unfold due; grind (splits := 30))
  simp only [X] at *
  omega

/-- A game holds one that computes `v`, and moves its ancestors alone. -/
theorem Reaches.node (h : G.Reaches R B k c t) (made : v ∉ G.stored) (mem : v ∈ R ∪ B ∪ G.above (R ∪ B)) :
    G.Reaches {v} ∅ k c (t - G.size (G.due R B \ G.above {v})) := by
  induction h with
  | @start R B => have := G.above_sources (A := R ∪ B) (by sets); sets
  | @load R B _ _ _ u red _ _ _ ih =>
    replace ih := ih (by rwa [show R \ {u} ∪ (B ∪ {u}) = R ∪ B by clear ih; exact Nodes.ext])
    have := G.due_load (B := B) red
    have := G.size.cover (G.due R B \ G.above {v}) (G.due (R \ {u}) (B ∪ {u}) \ G.above {v}) {u}
    exact ih.mono
  | @store R B _ _ _ u blue _ _ ih =>
    replace ih := ih (by rwa [show R ∪ {u} ∪ B \ {u} = R ∪ B by clear ih; exact Nodes.ext])
    have := G.due_store (R := R) blue
    have := G.size.cover (G.due R B \ G.above {v}) (G.due (R ∪ {u}) (B \ {u}) \ G.above {v}) ({u} \ G.emitted)
    exact ih.mono
  | @make R B _ _ _ w red turn room before ih =>
    have := G.due_make (R := R) (B := B) turn.node.2
    have := G.size.mono (G.due R B \ G.above {v}) (G.due ((R ∪ G.parents w) \ {w}) B \ G.above {v})
    by_cases same : w = v
    · subst same
      clear ih
      have := G.parents_above (v := w) (X := {w}) rfl
      have cut := before.restrict (A := G.above {w}) fun _ ⟨x, mem, h⟩ _ parent => ⟨x, mem, .trans (.parent parent) h⟩
      exact make w rfl turn.mono room.mono cut.mono
    · have := G.above_undone R B w
      exact (ih (by clear ih; sets)).mono

end Verify.Labels.Rules
