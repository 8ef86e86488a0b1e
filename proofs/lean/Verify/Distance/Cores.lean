import Verify.Distance.Patterns
import Verify.Distance.Table

/-!
# Cores

A core is a set of conditions that no candidate meets together. Conditions give equations between the coordinates of
states, and between those and values. Union-find solves them, one coordinate at a time. Either two values turn out
equal, or the states get a pattern, which `refute` shows to have no room for them. The cube is a coordinate like any
other, so a packing conflict is a core too, where the cubes are few.

For example, let `x` read 0, and let writing 1 at `x` stay at `x`. Keeping both entries gives `0 = 1`.
-/

namespace Verify.Distance

/-- Union-find: each symbol that is not a root leads to an equal one. -/
abbrev Links := Std.HashMap Nat Nat

namespace Links

def root (links : Links) (s : Nat) : Nat := go links.size s
where
  go : Nat → Nat → Nat
    | 0, s => s
    | fuel + 1, s => match links[s]? with | some t => go fuel t | none => s

/-- Values stay roots. Unknowns are joined in a scrambled order, which keeps the paths short. -/
def rank (size s : Nat) : Nat := if s < size then 0 else 1 + s * 2654435761 % 4294967296

/-- Add equations between symbols, of which those below `size` are values. `none` if two values are equal. -/
def solve (size : Nat) (links : Links) : List (Nat × Nat) → Option Links
  | [] => some links
  | (s, t) :: rest =>
    let a := links.root s
    let b := links.root t
    if a = b then solve size links rest
    else if a < size ∧ b < size then none
    else if rank size a < rank size b then solve size (links.insert b a) rest
    else solve size (links.insert a b) rest

def Respect (links : Links) (value : Nat → Nat) : Prop := ∀ s t, links[s]? = some t → value t = value s

variable {links : Links} {value : Nat → Nat}

theorem Respect.root (h : links.Respect value) (s : Nat) : value (links.root s) = value s := by
  unfold Links.root
  induction links.size generalizing s with
  | zero => rfl
  | succ fuel ih => unfold root.go; split; exact (ih _).trans (h _ _ ‹_›); rfl

theorem Respect.insert (h : links.Respect value) {a b : Nat} (same : value b = value a) :
    Respect (links.insert a b) value := fun s t found => by
  rw [Std.HashMap.getElem?_insert] at found
  split at found
  · cases found; rwa [← eq_of_beq ‹(a == s) = true›]
  · exact h s t found

theorem Respect.solve (h : links.Respect value) {size : Nat} (fixes : ∀ s < size, value s = s)
    {equations : List (Nat × Nat)} (hold : ∀ e ∈ equations, value e.1 = value e.2) :
    ∃ solved, solve size links equations = some solved ∧ solved.Respect value := by
  induction equations generalizing links with
  | nil => exact ⟨links, rfl, h⟩
  | cons e rest ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.1 hold
    have same := (h.root e.1).trans (first.trans (h.root e.2).symm)
    simp only [Links.solve]
    split; exact ih h others
    split
    · rename_i differ values
      exact absurd ((fixes _ values.1).symm.trans (same.trans (fixes _ values.2))) differ
    · split; exact ih (h.insert same) others; exact ih (h.insert same.symm) others

end Links

variable (T : Table)

/-- What conditions say of coordinate `j`, given the effects of those that keep an entry, and the pins.
The symbol of state `x` is `size + x`. -/
def equations (kept : List Effect) (pins : List (Nat × Nat × Nat)) (j : Nat) : List (Nat × Nat) :=
  let size := T.size j
  pins.filterMap (fun (y, i, a) => if i = j then some (size + y, a) else none) ++
  kept.filterMap fun f =>
    if f.x = f.y then none
    else if j ≠ f.i then some (size + f.x, size + f.y)
    else if size = 2 then some (size + f.x, 1 - f.a) else none

/-- Add a cell for each coordinate below `j` to the row of each state. `none` if two values are equal. -/
def extend (equations : Nat → List (Nat × Nat)) :
    (j : Nat) → List (Nat × List (Nat × Nat)) → Option (List (Nat × List (Nat × Nat)))
  | 0, rows => some rows
  | j + 1, rows =>
    let size := T.size j
    (Links.solve size ∅ (equations j)).bind fun links =>
      extend equations j (rows.map fun (x, row) => (x, (j, links.root (size + x)) :: row))

variable {T}

/-- The values of the symbols in a candidate. -/
def Candidate.value (C : Candidate T) (j s : Nat) : Nat := if s < T.size j then s else C.position (s - T.size j) j

@[simp] theorem Candidate.value_state (C : Candidate T) {j x : Nat} : C.value j (T.size j + x) = C.position x j := by
  simp [value, Nat.not_lt.2]

theorem Candidate.value_eq (C : Candidate T) {j x a : Nat} (h : C.position x j = a) :
    C.value j (T.size j + x) = C.value j a := by
  rw [value_state, value, if_pos (h ▸ C.bounded x j), h]

theorem equations_hold {C : Candidate T} {kept : List Effect} {pins : List (Nat × Nat × Nat)}
    (keeps : ∀ f ∈ kept, C.Keeps f ∧ f.x < T.n ∧ f.y < T.n) (pinned : ∀ p ∈ pins, C.position p.1 p.2.1 = p.2.2)
    (j : Nat) : ∀ e ∈ equations T kept pins j, C.value j e.1 = C.value j e.2 := by
  simp only [equations, List.forall_mem_append, List.forall_mem_filterMap]
  refine ⟨fun p hp e h => ?_, fun f hf e h => ?_⟩
  · split at h <;> cases h
    subst j; exact C.value_eq (pinned p hp)
  · have ⟨keeps, hx, hy⟩ := keeps f hf
    split at h; cases h
    split at h
    · cases h; simpa using keeps.2 j ‹_›
    · split at h <;> cases h
      obtain rfl : j = f.i := by omega
      exact C.value_eq (keeps.source hx hy ‹_› ‹_›)

/-- In a candidate that meets the equations, each row has the values of its state's position. -/
theorem extend_sound {C : Candidate T} {equations : Nat → List (Nat × Nat)}
    (hold : ∀ j, ∀ e ∈ equations j, C.value j e.1 = C.value j e.2) (count : Nat)
    (rows : List (Nat × List (Nat × Nat))) :
    ∃ longer, extend T equations count rows = some longer ∧
      longer.map (fun row => row.2.map fun (j, s) => (j, C.value j s)) = rows.map fun row =>
        (List.range count).map (fun j => (j, C.position row.1 j)) ++ row.2.map fun (j, s) => (j, C.value j s) := by
  induction count generalizing rows with
  | zero => exact ⟨rows, rfl, rfl⟩
  | succ j ih =>
    have ⟨links, solved, respect⟩ := Links.Respect.solve (links := ∅) (value := C.value j) (size := T.size j)
      (by simp [Links.Respect]) (fun _ below => if_pos below) (hold j)
    have ⟨longer, extended, values⟩ := ih (rows.map fun (x, row) => (x, (j, links.root (T.size j + x)) :: row))
    refine ⟨longer, by simpa only [extend, solved, Option.bind_some], ?_⟩
    simp [values, List.range_succ, respect.root]

def IsCore (T : Table) (conditions : List Condition) : Prop := ∀ C : Candidate T, ∃ c ∈ conditions, C.fails c

def maxTries : Nat := 2000000

def checkCore (T : Table) (conditions : List Condition) : Checked (IsCore T conditions) :=
  let kept := conditions.filterMap fun c => if c.changed then none else some (T.effect c.entry)
  let pins := conditions.filterMap T.pin
  let states := distinct <| conditions.flatMap fun c =>
    let f := T.effect c.entry
    if c.changed ∧ f.x ≠ f.y then [] else [f.x, f.y]
  let rows := extend T (equations T kept pins) (T.m + 1) (states.map (·, []))
  have core (refuted : (∃ p ∈ pins, T.size p.2.1 ≤ p.2.2) ∨
      ∀ found, rows = some found → ∀ value, ¬ Separates T.size value (found.map (·.2))) : IsCore T conditions := by
    refine fun C => Classical.byContradiction fun none => ?_
    have meets : ∀ c ∈ conditions, C.fails c = false := by simpa using none
    have pinned : ∀ p ∈ pins, C.position p.1 p.2.1 = p.2.2 :=
      List.forall_mem_filterMap.2 fun c hc _ => T.position_of_pin (meets c hc)
    have keeps : ∀ f ∈ kept, C.Keeps f ∧ f.x < T.n ∧ f.y < T.n := List.forall_mem_filterMap.2 fun c hc f h => by
      split at h <;> cases h
      exact ⟨C.changes_eq_false.1 (by simpa [Candidate.fails, *] using meets c hc), (T.valid _).1, (T.valid _).2.1⟩
    have below : ∀ x ∈ states, x < T.n := fun x hx => by
      have ⟨c, _, h⟩ := List.mem_flatMap.1 (mem_distinct.1 hx)
      have := T.valid c.entry
      simp only at h; split at h <;> simp at h; omega
    obtain ⟨p, hp, unlisted⟩ | refuted := refuted
    · exact Nat.not_lt.2 unlisted (pinned p hp ▸ C.bounded ..)
    have ⟨found, extended, values⟩ := extend_sound (equations_hold keeps pinned) (T.m + 1) (states.map (·, []))
    refine refuted found extended C.value ⟨fun j s => ?_, fun _ _ below => if_pos below, ?_⟩
    · unfold Candidate.value; split; assumption; exact C.bounded ..
    · rw [List.map_map]; refine cast (congrArg _ values.symm) ?_
      refine List.pairwise_map.2 <| List.pairwise_map.2 <| nodup_distinct.imp_of_mem fun hx hy differ same => differ ?_
      exact C.apart _ (below _ hx) _ (below _ hy) (by simpa [Nat.lt_succ_iff] using same)
  if unlisted : ∃ p ∈ pins, T.size p.2.1 ≤ p.2.2 then pure ⟨core (.inl unlisted)⟩ else
  match rows, core with
  | none, core => pure ⟨core (.inr nofun)⟩
  | some found, core =>
    match refuted : refute T.size (states.length * (T.m + 1) + 1) (found.map (·.2)) maxTries with
    | .ok _ => pure ⟨core (.inr fun _ same _ => by cases same; exact refute_sound refuted)⟩
    | .error failure => .error failure

end Verify.Distance
