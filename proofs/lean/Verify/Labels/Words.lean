import Verify.Labels.Masks

/-!
# Masks of machine words

A mask is one word of 64 bits, or two, or an array. Each kind only says how to get and put its words, and the operations
are written and proved once for them all. What an operation does at one word has a name of its own, such as `unionAt`,
because Lean would not inline a nameless function twice.
-/

namespace Verify.Labels

/-- A type that holds `count` words. -/
class Words (M : Type) where
  count : Nat
  get : M → Nat → UInt64
  build : (Nat → UInt64) → M
  /-- A loop over the words, which a narrow mask unrolls. -/
  fold : {α : Type} → (α → Nat → α) → α → α
  get_build : ∀ f, ∀ i < count, get (build f) i = f i
  fold_eq : ∀ {α} (f : α → Nat → α) a, fold f a = (List.range count).foldl f a

@[inline] instance : Words UInt64 where
  count := 1
  get m _ := m
  build f := f 0
  fold f a := f a 0
  get_build | _, 0, _ => rfl
  fold_eq _ _ := rfl

structure TwoWords where
  (low high : UInt64)

@[inline] instance : Words TwoWords where
  count := 2
  get m i := if i = 0 then m.low else m.high
  build f := ⟨f 0, f 1⟩
  fold f a := f (f a 0) 1
  get_build | _, 0, _ | _, 1, _ => rfl
  fold_eq _ _ := rfl

/-- Half words lie in the array itself, where whole ones would each be allocated apart. -/
@[inline] instance {count : Nat} : Words (Vector UInt32 (2 * count)) where
  count := count
  get m i := (m.toArray.getD (2 * i + 1) 0).toUInt64 <<< 32 ||| (m.toArray.getD (2 * i) 0).toUInt64
  build f := .ofFn fun i => (if i.val % 2 = 0 then f (i / 2) else f (i / 2) >>> 32).toUInt32
  fold f a := Nat.fold count (fun i _ a => f a i) a
  get_build f i below := by
    have low : 2 * i < 2 * count := by omega
    have high : 2 * i + 1 < 2 * count := by omega
    have halves (w : UInt64) : (w >>> 32).toUInt32.toUInt64 <<< 32 ||| w.toUInt32.toUInt64 = w := by
      refine UInt64.toBitVec_inj.1 (BitVec.eq_of_getLsbD_eq fun j small => ?_)
      simp only [UInt64.toBitVec_or, UInt64.toBitVec_shiftLeft, UInt32.toBitVec_toUInt64, UInt64.toBitVec_toUInt32,
        UInt64.toBitVec_shiftRight]
      by_cases h : j < 32
      · simp [h, small]
      · simp [h, small, show j - 32 < 32 by omega, show j - 32 < 64 by omega, show 32 + (j - 32) = j by omega]
    simpa [low, high, show (2 * i + 1) / 2 = i by omega, -UInt64.toUInt64_toUInt32] using halves (f i)
  fold_eq f a := by induction count <;> simp_all [List.range_succ]

namespace Words
variable {M : Type} [Words M] {a b m : M} {v : Nat}

def nodes (m : M) : Nodes := ⟨fun v => v / 64 < count M ∧ (get m (v / 64)).toBitVec.getLsbD (v % 64)⟩

theorem lt_of_mem (mem : v ∈ nodes m) : v < 64 * count M := by have := mem.1; omega

theorem mem_build {f : Nat → UInt64} :
    v ∈ nodes (build f : M) ↔ v / 64 < count M ∧ (f (v / 64)).toBitVec.getLsbD (v % 64) :=
  and_congr_right fun h => by rw [get_build _ _ h]

@[inline] def empty : M := build fun _ => 0
@[inline] def bit (v : Nat) : UInt64 := 1 <<< v.toUInt64
@[inline] def singleAt (v i : Nat) : UInt64 := if i = v / 64 then bit v else 0
@[inline] def single (v : Nat) : M := build (singleAt v)

@[inline] def unionAt (a b : M) (i : Nat) : UInt64 := get a i ||| get b i
@[inline] def union (a b : M) : M := build (unionAt a b)

@[inline] def interAt (a b : M) (i : Nat) : UInt64 := get a i &&& get b i
@[inline] def inter (a b : M) : M := build (interAt a b)

@[inline] def diffAt (a b : M) (i : Nat) : UInt64 := get a i &&& ~~~get b i
@[inline] def diff (a b : M) : M := build (diffAt a b)

@[inline] def emptyAt (m : M) (none : Bool) (i : Nat) : Bool := none && get m i == 0
@[inline] def isEmpty (m : M) : Bool := fold M (emptyAt m) true
@[inline] def has (m : M) (v : Nat) : Bool := v / 64 < count M && get m (v / 64) &&& bit v != 0

theorem nodes_empty : nodes (empty : M) = ∅ := Nodes.ext (by simp [empty, mem_build])

theorem nodes_union : nodes (union a b) = nodes a ∪ nodes b :=
  Nodes.ext fun _ => mem_build.trans (by simp [nodes, unionAt, and_or_left])

theorem nodes_inter : nodes (inter a b) = nodes a ∩ nodes b :=
  Nodes.ext fun _ => mem_build.trans (by
    simp only [nodes, interAt, UInt64.toBitVec_and, BitVec.getLsbD_and]; grind only)

theorem nodes_diff : nodes (diff a b) = nodes a \ nodes b :=
  Nodes.ext fun _ => mem_build.trans (by
    simp only [nodes, diffAt, UInt64.toBitVec_and, BitVec.getLsbD_and, UInt64.toBitVec_not, BitVec.getLsbD_not]
    grind only)

theorem bit_eq (v : Nat) : (bit v).toBitVec = BitVec.twoPow 64 (v % 64) := by
  simp [bit, BitVec.twoPow]

theorem nodes_single (below : v < 64 * count M) : nodes (single v : M) = {v} :=
  Nodes.ext fun u => mem_build.trans (by
    unfold singleAt
    split
    · rw [bit_eq, BitVec.getLsbD_twoPow]; simp; omega
    · simp; grind only)

theorem has_iff : has m v ↔ v ∈ nodes m := by
  have : BitVec.twoPow 64 (v % 64) ≠ 0#64 := fun h => by
    have := congrArg (·.getLsbD (v % 64)) h
    simp at this
    omega
  simp only [has, nodes, Bool.and_eq_true, decide_eq_true_eq, bne_iff_ne, ne_eq, ← UInt64.toBitVec_inj,
    UInt64.toBitVec_and, bit_eq, BitVec.and_twoPow, Nodes.mem_mk]
  split <;> simp [*]

theorem isEmpty_iff : isEmpty m ↔ nodes m ⊆ ∅ := by
  have : isEmpty m ↔ ∀ i < count M, get m i = 0 := by
    rw [isEmpty, fold_eq]
    induction count M with
    | zero => simp
    | succ n ih => simp [List.range_succ, emptyAt, ih, Nat.forall_lt_succ_right]
  refine this.trans ⟨fun zero v ⟨below, h⟩ => by simp [zero _ below] at h, fun none i below => ?_⟩
  refine UInt64.toBitVec_inj.1 (BitVec.eq_of_getLsbD_eq fun j small => ?_)
  have := none (64 * i + j)
  simp only [nodes, Nodes.mem_mk, show (64 * i + j) / 64 = i by omega, show (64 * i + j) % 64 = j by omega] at this
  simpa [below] using this

/-- Times a power of two, this de Bruijn sequence has six leading bits that tell which power. -/
@[inline] def deBruijn (power : UInt64) : Nat := ((power * 0x03f79d71b4cb0a89) >>> 58).toUInt8.toNat

def exponents : ByteArray :=
  (List.range 64).foldl (fun table v => table.set! (deBruijn (bit v)) v.toUInt8) ⟨.replicate 64 0⟩

@[noinline] def search (m : M) : Nat := ((List.range (64 * count M)).find? (has m)).getD 0

@[inline] def firstAt (m : M) (v i : Nat) : Nat :=
  let word := get m i
  if v < 64 * i then v else 64 * i + if word = 0 then 64 else (exponents.get! (deBruijn (word &&& -word))).toNat

/-- The least member. Testing the quick way to it spares a proof that it is right. -/
@[specialize] def first (m : M) : Nat :=
  let v := fold M (firstAt m) 0
  if has m v then v else search m

theorem first_mem (some : ¬ isEmpty m) : first m ∈ nodes m := by
  have : search m ∈ nodes m := by
    unfold search
    cases found : (List.range (64 * count M)).find? (has m) with
    | some v => exact has_iff.1 (List.find?_some found)
    | none => exact (some (isEmpty_iff.2 fun v mem =>
        List.find?_eq_none.1 found v (List.mem_range.2 (lt_of_mem mem)) (has_iff.2 mem))).elim
  have either (v) : (if has m v then v else search m) ∈ nodes m := by split <;> simp_all [has_iff]
  exact either _

@[inline] def totalAt {W : Weights} (sums : Sums W) (m : M) (sum i : Nat) : Nat := sum + sums.ofWord i (get m i)
@[inline] def total {W : Weights} (sums : Sums W) (m : M) : Nat := fold M (totalAt sums m) 0

theorem total_eq {W : Weights} (sums : Sums W) (m : M) : total sums m = W (nodes m) := by
  rw [total, fold_eq, nodes]
  induction count M with
  | zero => exact (W.eq_zero _ (by simp)).symm
  | succ n ih =>
    rw [List.range_succ, List.foldl_append, ih, List.foldl, List.foldl, totalAt, sums.ofWord_eq]
    refine (W.split _ _ _ fun u => ?_).symm
    have high := (get m n).toBitVec.getLsbD_of_ge (u - 64 * n)
    have word : u / 64 = n → u - 64 * n = u % 64 := by omega
    simp only [bitsFrom, Nodes.mem_mk, ← UInt64.toNat_toBitVec, BitVec.testBit_toNat]
    clear ih
    grind only

@[inline] def scrambleAt (m : M) (seed : UInt64) (i : Nat) : UInt64 :=
  let x := (seed ^^^ get m i) * 0x9e3779b97f4a7c15
  (x ^^^ x >>> 32) * 0xd6e8feb86659fd93

@[inline] instance toMask : Mask M where
  words := count M
  nodes := nodes
  build := build
  empty := empty
  single := single
  union := union
  inter := inter
  diff := diff
  isEmpty := isEmpty
  has := has
  first := first
  total := total
  scramble seed m := fold M (scrambleAt m) seed
  lt_of_mem := lt_of_mem
  nodes_empty := nodes_empty
  nodes_single := nodes_single
  union_eq := nodes_union
  inter_eq := nodes_inter
  diff_eq := nodes_diff
  isEmpty_iff := isEmpty_iff
  has_iff := has_iff
  first_mem := first_mem
  total_eq := total_eq

end Words
end Verify.Labels
