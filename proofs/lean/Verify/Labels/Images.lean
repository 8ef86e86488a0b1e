import Std.Data.HashMap.Basic
import Verify.Labels.Masked
import Verify.Labels.Symmetry

/-!
# The images of a position

A label stands for all its images under the symmetries of the graph. So that one look-up finds it, labels and positions
are both taken to a *canonical* image first. Interchangeable nodes are sorted by their pebbles, and of the listed
automorphisms those are chosen that give the values the least hash.

In c = f(a, b), the nodes a and b are interchangeable, and "b red, a blue" becomes "a red, b blue".

Each symmetry is confirmed once. Which image is chosen needs no proof: a poor choice can only miss a label.
-/

namespace Verify.Labels
open Mask

variable {M : Type} [Mask M] {G : Rules}

@[inline] def image (σ : Nat → Nat) (m : M) : M := unionOver m fun v => single (σ v)

theorem nodes_image {σ τ : Nat → Nat} (left : ∀ v, τ (σ v) = v) (right : ∀ v, σ (τ v) = v)
    (inside : ∀ v < 64 * words M, σ v < 64 * words M) (m : M) :
    nodes (image σ m) = preimage τ (nodes m) := Nodes.ext fun u => by
  rw [image, mem_unionOver, mem_preimage]
  refine ⟨fun ⟨v, mem, h⟩ => ?_, fun mem => ⟨τ u, mem, ?_⟩⟩
  · rw [nodes_single (inside v (lt_of_mem mem))] at h
    rwa [show u = σ v from h, left]
  · rw [nodes_single (inside _ (lt_of_mem mem)), right]; rfl

/-- The image, if only this `part` of the mask can change. -/
@[inline] def imageOfPart (σ : Nat → Nat) (part m : M) : M := image σ part ∪ m \ part

/-- `σ` is a symmetry, with the inverse `τ`, and stays within the masks. -/
def Keeps (G : Rules) (M : Type) [Mask M] (σ τ : Nat → Nat) : Prop :=
  G.IsSymmetry σ τ ∧ ∀ v < 64 * words M, σ v < 64 * words M

theorem Keeps.nodes_part {σ τ : Nat → Nat} (keeps : Keeps G M σ τ) {part m : M} (sub : nodes part ⊆ nodes m)
    (rest : ∀ v, τ v ∈ nodes m \ nodes part ↔ v ∈ nodes m \ nodes part) :
    nodes (imageOfPart σ part m) = preimage τ (nodes m) := by
  rw [imageOfPart, nodes_union, nodes_diff, nodes_image keeps.1.left keeps.1.right keeps.2]
  exact Nodes.ext fun v => by have := rest v; have := sub (τ v); clear rest sub; grind only

@[inline] def Masked.alike (K : Masked G M) (u v : Nat) : Bool :=
  u < G.n ∧ v < G.n ∧ G.sizeOf u = G.sizeOf v ∧ G.costOf u = G.costOf v ∧ (has K.stored u ↔ has K.stored v) ∧
    (has K.emitted u ↔ has K.emitted v) ∧ (has K.streamed u ∨ has K.streamed v → u = v)

theorem Masked.of_alike (K : Masked G M) {u v : Nat} (h : K.alike u v) : (u < G.n ∧ v < G.n) ∧ G.Alike u v := by
  simp only [alike, has_iff, stored_eq, emitted_eq, streamed_eq, decide_eq_true_eq] at h
  exact ⟨⟨h.1, h.2.1⟩, iff_of_true h.1 h.2.1, h.2.2⟩

structure Automorphism (G : Rules) (M : Type) [Mask M] where
  images : Array Nat
  keeps : ∃ τ, Keeps G M (fun v => images.getD v v) τ

/-- Often all sources are blue, and then they need not be mapped. -/
@[specialize] def Automorphism.apply (σ : Automorphism G M) (K : Masked G M) (m : M) : M :=
  imageOfPart (fun v => σ.images.getD v v) (if isEmpty (K.stored \ m) then m \ K.stored else m) m

theorem Automorphism.similar (σ : Automorphism G M) (K : Masked G M) (red blue : M) :
    G.Similar (nodes red) (nodes blue) (nodes (σ.apply K red)) (nodes (σ.apply K blue)) := by
  obtain ⟨τ, keeps⟩ := σ.keeps
  have mapped (m : M) : nodes (σ.apply K m) = preimage τ (nodes m) := by
    unfold apply
    split
    next all =>
      simp only [isEmpty_iff, nodes_diff, K.stored_eq] at all
      refine keeps.nodes_part (by rw [nodes_diff]; exact fun _ h => h.1) fun v => ?_
      have := (keeps.1.symm.alike v).2.2.2.1
      have := all v; have := all (τ v)
      rw [nodes_diff, K.stored_eq]
      grind only
    next => exact keeps.nodes_part Nodes.Subset.refl (by simp)
  rw [mapped, mapped]
  exact keeps.1.symm.similar

def Automorphism.check (K : Masked G M) (images : Array Nat) : Outcome (Automorphism G M) := do
  let inverse := (List.range G.n).foldl (fun table v => table.setIfInBounds (images.getD v v) v) (Array.range G.n)
  let σ v := images.getD v v
  let τ v := inverse.getD v v
  let ⟨sizes⟩ ← require (images.size = G.n ∧ inverse.size = G.n) "a symmetry is no bijection"
  let ⟨inside⟩ ← checkBelow G.n fun v => require (τ (σ v) = v ∧ σ (τ v) = v) "a symmetry is no bijection"
  let ⟨alike⟩ ← checkBelow G.n fun v => require (K.alike (σ v) v) "a symmetry reorders the stream, or changes a weight"
  let ⟨edges⟩ ← checkBelow G.n fun v =>
    require (same (row K.parents (σ v)) (image σ (row K.parents v))) "a symmetry does not keep the edges"
  return .mk images <| by
    have outside (v) (h : ¬ v < G.n) : σ v = v ∧ τ v = v := by simp [σ, τ, Array.getD, sizes, h]
    have both (v) : τ (σ v) = v ∧ σ (τ v) = v := if h : v < G.n then inside v h else by simp [outside v h]
    have within (v) (below : v < 64 * words M) : σ v < 64 * words M :=
      if h : v < G.n then Nat.lt_of_lt_of_le (K.of_alike (alike v h)).1.1 K.wide else by rwa [(outside v h).1]
    have mapped := nodes_image (M := M) (both · |>.1) (both · |>.2) within
    have s : G.IsSymmetry σ τ := by
      refine ⟨(both · |>.1), (both · |>.2), fun u v => ?_, fun v => ?_⟩ <;> by_cases h : v < G.n
      · rw [← K.parents_eq, eq_of_same (edges v h), mapped, mem_preimage, (both u).1, K.parents_eq]
      · rw [(outside v h).1]
        exact iff_of_false (h ∘ (G.parent · |>.2.1)) (h ∘ (G.parent · |>.2.1))
      · exact (K.of_alike (alike v h)).2
      · simp [outside v h, Rules.Alike]
    exact ⟨τ, s, within⟩

/-- The two nodes have the same parents and the same children. -/
def Rules.Interchangeable (G : Rules) (u v : Nat) : Prop :=
  G.Alike u v ∧ G.parents u = G.parents v ∧ ∀ w, u ∈ G.parents w ↔ v ∈ G.parents w

def Masked.interchangeable (K : Masked G M) (u v : Nat) : Bool :=
  K.alike u v && same (row K.parents u) (row K.parents v) &&
    (List.range G.n).all fun w => has (row K.parents w) u = has (row K.parents w) v

theorem Masked.of_interchangeable (K : Masked G M) {u v : Nat} (h : K.interchangeable u v) : G.Interchangeable u v := by
  simp only [interchangeable, Bool.and_eq_true, List.all_eq_true, List.mem_range, decide_eq_true_eq] at h
  refine ⟨(K.of_alike h.1.1).2, by simpa using eq_of_same h.1.2, fun w => ?_⟩
  by_cases node : w < G.n
  · rw [← K.parents_eq, ← has_iff, ← has_iff, h.2 w node]
  · exact iff_of_false (node ∘ (G.parent · |>.2.1)) (node ∘ (G.parent · |>.2.1))

/-- The classes of interchangeable nodes. -/
structure Classes (G : Rules) (M : Type) where
  /-- The first node of each node's class. -/
  leaders : Array Nat
  members : Array M
  /-- The nodes that are not the first of their class. -/
  followers : M
  led : ∀ v, G.Interchangeable (leaders.getD v v) v

/-- For each node, the first one with the same neighbours. -/
def firstAlike (G : Game) : Array Nat := Id.run do
  let children : Array (List Nat) :=
    (List.range G.n).foldl (fun table v => (G.parents v).foldl (·.modify · (v :: ·)) table) (.replicate G.n [])
  let key (v : Nat) := G.parents v ++ G.n :: children[v]!
  let firsts : Std.HashMap (List Nat) Nat := (List.range G.n).foldl (fun firsts v => firsts.insertIfNew (key v) v) {}
  return (Array.range G.n).map fun v => firsts.getD (key v) v

/-- Those of the proposed leaders that are confirmed. -/
def Classes.of (K : Masked G M) (proposed : Array Nat) : Classes G M :=
  let leaders := proposed.mapIdx fun v u => if u ≠ v ∧ K.interchangeable u v then u else v
  let followers := (List.range G.n).filter fun v => leaders.getD v v != v
  { leaders, followers := ofList followers
    members := followers.foldl (init := .replicate G.n empty) fun table v =>
      table.modify (leaders.getD v v) (· ∪ ofList [leaders.getD v v, v])
    led v := by
      have self : G.Interchangeable v v := by simp [Rules.Interchangeable, Rules.Alike]
      simp only [leaders, Array.getD, Array.getInternal_eq_getElem, Array.getElem_mapIdx]
      repeat' split
      any_goals exact self
      exact K.of_interchangeable (And.right ‹_›) }

/-- The image of a mask when two nodes trade names. -/
@[specialize] def swapped (u v : Nat) (m : M) : M := imageOfPart (Rules.swap u v) (m ∩ (single u ∪ single v)) m

theorem Classes.similar (C : Classes G M) {u v : Nat} (red blue : M)
    (h : C.leaders.getD u u = C.leaders.getD v v ∧ u < v ∧ v < 64 * words M) :
    G.Similar (nodes red) (nodes blue) (nodes (swapped u v red)) (nodes (swapped u v blue)) := by
  have ⟨first, parents, children⟩ := C.led u
  have ⟨second, parents', children'⟩ := h.1 ▸ C.led v
  have s := Rules.isSymmetry_swap (u := u) (v := v) (by clear children children'; unfold Rules.Alike at *; grind only)
    (parents.symm.trans parents') fun w => (children w).symm.trans (children' w)
  replace h := h.2
  clear first second parents parents' children children'
  have keeps : Keeps G M _ _ := ⟨s, fun w _ => by unfold Rules.swap; grind only⟩
  have mapped (m : M) : nodes (swapped u v m) = preimage (Rules.swap u v) (nodes m) := by
    refine keeps.nodes_part (by rw [nodes_inter]; exact fun _ h => h.1) fun w => ?_
    rw [nodes_inter, nodes_union, nodes_single (by omega), nodes_single h.2]
    unfold Rules.swap
    grind only
  rw [mapped, mapped]
  exact s.similar

/-- The first node of the class of `v` that has lesser pebbles, or else `v` itself. -/
@[specialize] def Classes.lesser (C : Classes G M) (red blue : M) (v : Nat) : Nat :=
  let lesser := row C.members (C.leaders.getD v v) \
    if has red v then if has blue v then red ∩ blue else red else red ∪ blue
  if isEmpty lesser then v else first lesser

/-- In each class, the nodes with both colours come first, and then the red, the blue and the bare ones. -/
@[specialize] def Classes.sort (C : Classes G M) (stored red blue : M) : (fuel : Nat) → M × M
  | 0 => (red, blue)
  | fuel + 1 =>
    let held := red ∪ if isEmpty (stored \ blue) then blue \ stored else blue
    match find? (held ∩ C.followers) fun v => C.lesser red blue v < v with
    | none => (red, blue)
    | some v =>
      let u := C.lesser red blue v
      if C.leaders.getD u u = C.leaders.getD v v ∧ u < v ∧ v < 64 * words M then
        C.sort stored (swapped u v red) (swapped u v blue) fuel
      else (red, blue)

theorem Classes.sort_similar (C : Classes G M) (stored red blue : M) (fuel : Nat) :
    G.Similar (nodes red) (nodes blue)
      (nodes (C.sort stored red blue fuel).1) (nodes (C.sort stored red blue fuel).2) := by
  fun_induction sort C stored red blue fuel
  any_goals exact .refl
  exact (C.similar _ _ ‹_›).trans ‹_›

/-- The listed automorphisms, by number, arranged for finding the canonical image. -/
structure Orbits where
  maps : Nat
  /-- For each node, a hash of its image under each map. -/
  hashes : Array (Array UInt32)
  /-- The same for all nodes of an orbit, and least for the largest orbits. -/
  ranks : Array Nat
  /-- For each node, the maps that take it to the first node of its orbit. -/
  leading : Array (List Nat)

def Orbits.of (n : Nat) (maps : Array (Array Nat)) : Orbits :=
  let images := (Array.range n).map fun v => maps.map (·.getD v v)
  let leading := images.map fun row =>
    let least := row.foldl min n
    (least, (List.range row.size).filter (row[·]! == least))
  { maps := maps.size, hashes := images.map (·.map fun v => (mixHash (hash v) 1 >>> 16).toUInt32)
    ranks := leading.map fun (least, maps) => maps.length * n + least, leading := leading.map (·.2) }

def Orbits.hash (orbits : @& Orbits) (map : Nat) (sum : UInt32) : @& List Nat → UInt32
  | [] => sum
  | v :: rest => orbits.hash map (sum + (orbits.hashes.getD v #[]).getD map 0) rest

/-- The maps that give these nodes the least hash, among those that take one of the lowest rank to the front. -/
def Orbits.least (orbits : Orbits) (values : List Nat) : List Nat := Id.run do
  let some v := values.head? | return List.range orbits.maps
  let lowest := values.foldl (min · <| orbits.ranks.getD · 0) (orbits.ranks.getD v 0)
  let mut found := []
  let mut least := 2 ^ 32
  for v in values do
    if orbits.ranks.getD v 0 = lowest then
      for map in orbits.leading.getD v [] do
        let hash := (orbits.hash map 0 values).toNat
        if hash < least then (found, least) := ([map], hash) else if hash = least then found := map :: found
  return found

structure Symmetries (G : Rules) (M : Type) [Mask M] where
  classes : Classes G M
  /-- Number 0 is the identity, which is not listed. -/
  maps : Array (Automorphism G M)
  orbits : Orbits

namespace Symmetries

def of (K : Masked G M) (leaders : Array Nat) (maps : Array (Automorphism G M)) : Symmetries G M :=
  { classes := .of K leaders, maps, orbits := .of G.n (#[#[]] ++ maps.map (·.images)) }

variable (S : Symmetries G M) (K : Masked G M)

@[inline] def sort (red blue : M) : M × M := S.classes.sort K.stored red blue (3 * G.n)

/-- The maps that lead from these values, once they are sorted, to a canonical image. Their colours play no part. -/
@[specialize] def least (values : M) : List Nat :=
  if S.maps.isEmpty then [0]
  else S.orbits.least (foldNodes ((S.sort K empty values).2 \ K.stored) (fun rest v => v :: rest) [])

@[inline] def apply (map : Nat) (m : M) : M :=
  if h : 0 < map ∧ map - 1 < S.maps.size then S.maps[map - 1].apply K m else m

theorem similar (map : Nat) (red blue : M) :
    G.Similar (nodes red) (nodes blue) (nodes (S.apply K map red)) (nodes (S.apply K map blue)) := by
  unfold apply
  split
  · exact Automorphism.similar ..
  · exact .refl

end Symmetries
end Verify.Labels
