import Verify.Labels.Sums

/-!
# Bit masks

A mask stands for the set `nodes m` of its bits. So the word 5 stands for {0, 2}. The checker is written once for any
kind of mask, and compiled apart for the narrow ones. `Words` has the kinds, and this file the loops over a mask.
-/

namespace Verify.Labels

class Mask (M : Type) where
  /-- Of 64 bits each. -/
  words : Nat
  nodes : M → Nodes
  build : (Nat → UInt64) → M
  empty : M
  single : Nat → M
  (union inter diff : M → M → M)
  isEmpty : M → Bool
  has : M → Nat → Bool
  /-- The least member. -/
  first : M → Nat
  total : {W : Weights} → Sums W → M → Nat
  /-- A hash, from a seed. -/
  scramble : UInt64 → M → UInt64
  lt_of_mem : ∀ {m v}, v ∈ nodes m → v < 64 * words
  nodes_empty : nodes empty = ∅
  nodes_single : ∀ {v}, v < 64 * words → nodes (single v) = {v}
  union_eq : ∀ {a b}, nodes (union a b) = nodes a ∪ nodes b
  inter_eq : ∀ {a b}, nodes (inter a b) = nodes a ∩ nodes b
  diff_eq : ∀ {a b}, nodes (diff a b) = nodes a \ nodes b
  isEmpty_iff : ∀ {m}, isEmpty m ↔ nodes m ⊆ ∅
  has_iff : ∀ {m v}, has m v ↔ v ∈ nodes m
  first_mem : ∀ {m}, ¬ isEmpty m → first m ∈ nodes m
  total_eq : ∀ {W} (sums : Sums W) m, total sums m = W (nodes m)

variable {M : Type} [Mask M] {a b m : M} {v : Nat}

@[inline] def Sums.total {W : Weights} (sums : Sums W) (m : M) : Nat := Mask.total sums m

@[simp] theorem Sums.total_eq {W : Weights} (sums : Sums W) (m : M) : sums.total m = W (Mask.nodes m) :=
  Mask.total_eq ..

namespace Mask

@[inline] scoped instance : Union M := ⟨union⟩
@[inline] scoped instance : Inter M := ⟨inter⟩
@[inline] scoped instance : SDiff M := ⟨diff⟩

attribute [simp] nodes_empty isEmpty_iff has_iff

@[simp] theorem nodes_union : nodes (a ∪ b) = nodes a ∪ nodes b := union_eq
@[simp] theorem nodes_inter : nodes (a ∩ b) = nodes a ∩ nodes b := inter_eq
@[simp] theorem nodes_diff : nodes (a \ b) = nodes a \ nodes b := diff_eq
@[simp] theorem has_eq_false : has m v = false ↔ v ∉ nodes m := by rw [← has_iff, Bool.not_eq_true]
@[simp] theorem isEmpty_eq_false : isEmpty m = false ↔ ¬ nodes m ⊆ ∅ := by rw [← isEmpty_iff, Bool.not_eq_true]

theorem nodes_single_of (mem : v ∈ nodes m) : nodes (single v : M) = {v} := nodes_single (lt_of_mem mem)

@[inline] def same (a b : M) : Bool := isEmpty (a \ b ∪ b \ a)

theorem eq_of_same (h : same a b) : nodes a = nodes b := by
  simp only [same, isEmpty_iff, nodes_union, nodes_diff] at h
  exact Nodes.ext

/-- The number of members, by which the loops end. -/
noncomputable def card (m : M) : Nat := Weights.ones (64 * words M) (nodes m)

theorem card_rest (some : ¬ isEmpty m) : card (m \ single (first m)) < card m := by
  have mem := first_mem some
  rw [card, nodes_diff, nodes_single_of mem]
  exact Weights.ones_lt (lt_of_mem mem)

/-- The least member that passes the test. -/
@[specialize] def find? (m : M) (test : Nat → Bool) : Option Nat :=
  if _ : isEmpty m then none else if test (first m) then some (first m) else find? (m \ single (first m)) test
termination_by card m
decreasing_by exact card_rest ‹_›

theorem find?_spec (m : M) (test : Nat → Bool) :
    (∀ v, find? m test = some v → v ∈ nodes m ∧ test v) ∧ (find? m test = none → ∀ v ∈ nodes m, ¬ test v) := by
  fun_induction find? m test with
  | case1 m none => have := isEmpty_iff.1 none; grind only
  | case2 m some => have := first_mem some; grind only
  | case3 m some _ ih => rw [nodes_diff, nodes_single_of (first_mem some)] at ih; grind only

@[inline] def any (m : M) (test : Nat → Bool) : Bool := (find? m test).isSome
@[inline] def all (m : M) (test : Nat → Bool) : Bool := !any m (!test ·)

@[simp] theorem any_iff {test : Nat → Bool} : any m test ↔ ∃ v ∈ nodes m, test v := by
  have := find?_spec m test
  cases found : find? m test <;> simp only [any, found] at * <;> grind

@[simp] theorem all_iff {test : Nat → Bool} : all m test ↔ ∀ v ∈ nodes m, test v := by
  rw [all, Bool.not_eq_true', ← Bool.not_eq_true, any_iff]; simp

@[specialize] def foldNodes {α : Type} (m : M) (f : α → Nat → α) (start : α) : α :=
  if _ : isEmpty m then start else foldNodes (m \ single (first m)) f (f start (first m))
termination_by card m
decreasing_by exact card_rest ‹_›

@[inline] def unionOver (m : M) (f : Nat → M) : M := foldNodes m (· ∪ f ·) empty

theorem mem_unionOver {f : Nat → M} {u : Nat} : u ∈ nodes (unionOver m f) ↔ ∃ v ∈ nodes m, u ∈ nodes (f v) := by
  suffices ∀ start, u ∈ nodes (foldNodes m (· ∪ f ·) start) ↔ u ∈ nodes start ∨ ∃ v ∈ nodes m, u ∈ nodes (f v) by
    simp [unionOver, this]
  intro start
  fun_induction foldNodes m (· ∪ f ·) start with
  | case1 m _ none => have := isEmpty_iff.1 none; grind only
  | case2 m _ some ih =>
    have mem := first_mem some
    rw [ih, nodes_diff, nodes_union, nodes_single_of mem]
    clear ih
    grind only

def ofList (members : List Nat) : M := members.foldr (single · ∪ ·) empty

theorem mem_ofList {members : List Nat} (below : ∀ v ∈ members, v < 64 * words M) :
    v ∈ nodes (ofList members : M) ↔ v ∈ members := by
  induction members with
  | nil => simp [ofList]
  | cons u rest ih => simp_all [ofList, nodes_single]

/-- Check each minimal set that is `enough` and whose price is below the `budget`, among those that add some of the
`pool` to what is `chosen`. That is already known to be too little if `short`. -/
@[specialize] def allMinimal (enough check : M → Bool) (price : Nat → Nat) (budget : Nat) (pool : M)
    (chosen : M := empty) (short := false) : Bool :=
  if !short && enough chosen then check chosen || any chosen fun v => enough (chosen \ single v)
  else if _ : isEmpty pool then true
  else
    let v := first pool
    !short && !enough (chosen ∪ pool) ||
      (budget ≤ price v || allMinimal enough check price (budget - price v) (pool \ single v)
        (chosen ∪ single v) false) &&
        allMinimal enough check price budget (pool \ single v) chosen true
termination_by card pool
decreasing_by all_goals exact card_rest ‹_›

theorem of_allMinimal {enough check : M → Bool} {price : Nat → Nat} {budget : Nat} {pool chosen : M} {short : Bool}
    {P : Nodes → Prop} {A : Nodes} (h : allMinimal enough check price budget pool chosen short) (minimal : Minimal P A)
    (mono : ∀ A B, A ⊆ B → P A → P B) (decides : ∀ m, enough m ↔ P (nodes m))
    (total : Nodes → Nat) (adds : ∀ A, ∀ v ∈ A, price v + total (A \ {v}) ≤ total A) (little : short → ¬ enough chosen)
    (between : nodes chosen ⊆ A ∧ A ⊆ nodes chosen ∪ nodes pool) (cheap : total (A \ nodes chosen) < budget) :
    ∃ m, nodes m = A ∧ check m := by
  fun_induction allMinimal enough check price budget pool chosen short with
  | case1 _ pool chosen _ done =>
    replace done := (decides _).1 (Bool.and_eq_true_iff.1 done).2
    obtain rfl : nodes chosen = A := Nodes.ext fun u => ⟨between.1 u, fun mem => Classical.byContradiction fun out =>
      minimal.2 u mem (mono _ _ (fun v h => ⟨between.1 v h, fun same => out (same ▸ h)⟩) done)⟩
    obtain h | h := Bool.or_eq_true_iff.1 h
    · exact ⟨_, rfl, h⟩
    · obtain ⟨v, mem, h⟩ := any_iff.1 h
      rw [decides, nodes_diff, nodes_single_of mem] at h
      exact (minimal.2 v mem h).elim
  | case2 _ pool chosen short unfinished none =>
    have := (decides _).2 (mono _ _ (fun v mem => (between.2 v mem).resolve_right (isEmpty_iff.1 none v)) minimal.1)
    cases short <;> simp [this] at unfinished little
  | case3 _ pool chosen short unfinished some v taken left =>
    have : enough (chosen ∪ pool) := (decides _).2 (by rw [nodes_union]; exact mono _ _ between.2 minimal.1)
    simp only [this, Bool.not_true, Bool.and_false, Bool.false_or, Bool.and_eq_true, Bool.or_eq_true,
      decide_eq_true_eq] at h
    have one : nodes (single v : M) = {v} := nodes_single_of (first_mem some)
    simp only [nodes_union, nodes_diff, one] at taken left
    by_cases mem : v ∈ A \ nodes chosen
    · have := adds _ v mem
      rw [show (A \ nodes chosen) \ {v} = A \ (nodes chosen ∪ {v}) from Nodes.ext (by simp [and_assoc])] at this
      exact taken (h.1.resolve_left (by omega)) nofun (by clear taken left mono decides adds; grind only) (by omega)
    · exact left h.2 (fun _ done => by cases short <;> simp [done] at unfinished little)
        (by clear taken left mono decides adds; grind only) cheap

end Mask
end Verify.Labels
