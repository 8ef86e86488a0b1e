import Verify.Labels.Sets

/-!
# The weight of a mask

A table holds the weight of each value of each byte of a mask. So weighing 64 nodes takes eight look-ups, whether they
are counted or have sizes. With the weights 2, 3 and 6, the entry for the byte 5, which stands for {0, 2}, is 8.
-/

namespace Verify.Labels

/-- The bits of a number, as the nodes from `offset` on. -/
def bitsFrom (offset x : Nat) : Nodes := ⟨fun u => offset ≤ u ∧ x.testBit (u - offset)⟩

namespace Weights
variable (W : Weights)

theorem bits_zero (offset : Nat) : W (bitsFrom offset 0) = 0 := W.eq_zero _ (by simp [bitsFrom])

theorem bits_split (offset x k : Nat) :
    W (bitsFrom offset x) = W (bitsFrom offset (x % 2 ^ k)) + W (bitsFrom (offset + k) (x / 2 ^ k)) :=
  W.split _ _ _ fun u => by
    simp only [bitsFrom, Nodes.mem_mk, Nat.testBit_mod_two_pow, Nat.testBit_div_two_pow]
    grind only

def ofNode (v : Nat) : Nat := if v < W.n then W.of v else 0

def ofBits (offset x : Nat) : Nat := if x = 0 then 0 else x % 2 * W.ofNode offset + ofBits (offset + 1) (x / 2)

theorem ofBits_eq (offset x : Nat) : W.ofBits offset x = W (bitsFrom offset x) := by
  fun_induction ofBits W offset x with
  | case1 => rw [bits_zero]
  | case2 offset x _ ih =>
    have one : bitsFrom offset 1 = {offset} := Nodes.ext fun u => by
      simp only [bitsFrom, Nodes.mem_mk, Nat.testBit_one_eq_true_iff_self_eq_zero, Nodes.mem_singleton]; omega
    rw [W.bits_split offset x 1, ih]
    obtain h | h := Nat.mod_two_eq_zero_or_one x <;> simp [h, bits_zero, one, single, ofNode]

end Weights

theorem getD_ofFn {α : Type} {n : Nat} (f : Fin n → α) (i : Nat) (other : α) :
    (Array.ofFn f).getD i other = if h : i < n then f ⟨i, h⟩ else other := by simp [Array.getD]

structure Sums (W : Weights) where
  /-- For each word, the 256 weights of each of its eight bytes. -/
  words : Array (Array Nat)
  singles : Array Nat
  words_eq : ∀ i, ∀ j < 8, ∀ x < 256, (words.getD i #[]).getD (256 * j + x) 0 = W (bitsFrom (64 * i + 8 * j) x)
  singles_eq : ∀ v, singles.getD v 0 = W {v}

namespace Sums
variable {W : Weights}

def of (W : Weights) : Sums W where
  words := .ofFn (n := W.n / 64 + 1) fun i => .ofFn (n := 2048) fun k => W.ofBits (64 * i + 8 * (k / 256)) (k % 256)
  singles := .ofFn (n := W.n) (W.of ·)
  words_eq i j _ x _ := by
    rw [getD_ofFn]
    split
    · rw [getD_ofFn, dif_pos (by omega), W.ofBits_eq]
      simp only [show (256 * j + x) / 256 = j by omega, show (256 * j + x) % 256 = x by omega]
    · exact (W.eq_zero _ fun u mem _ => by have := mem.1; omega).symm
  singles_eq v := by rw [getD_ofFn, W.single]; rfl

@[inline] def one (sums : Sums W) (v : Nat) : Nat := sums.singles.getD v 0

@[simp] theorem one_eq (sums : Sums W) (v : Nat) : sums.one v = W {v} := sums.singles_eq v

/-- The weight of the bytes from number `j` on, which are shifted down, given that of the `later` ones. -/
@[inline] def fromByte (table : Array Nat) (j : Nat) (later : UInt64 → Nat) (word : UInt64) : Nat :=
  table.getD (256 * j + word.toUInt8.toNat) 0 + later (word >>> 8)

/-- The loop over the bytes is unrolled. -/
def ofWord (sums : @& Sums W) (i : @& Nat) (word : UInt64) : Nat :=
  let t := sums.words.getD i #[]
  if word = 0 then 0 else word |> (fromByte t 0 <| fromByte t 1 <| fromByte t 2 <| fromByte t 3 <|
    fromByte t 4 <| fromByte t 5 <| fromByte t 6 <| fromByte t 7 fun _ => 0)

def Weighs (W : Weights) (i j : Nat) (f : UInt64 → Nat) : Prop :=
  ∀ word : UInt64, word.toNat < 256 ^ (8 - j) → f word = W (bitsFrom (64 * i + 8 * j) word.toNat)

theorem weighs_fromByte (sums : Sums W) {i j : Nat} {later : UInt64 → Nat} (below : j < 8)
    (h : Weighs W i (j + 1) later) : Weighs W i j (fromByte (sums.words.getD i #[]) j later) := fun word small => by
  have shift : (word >>> 8).toNat = word.toNat / 2 ^ 8 := by simp [Nat.shiftRight_eq_div_pow]
  rw [show 8 - j = 8 - (j + 1) + 1 by omega, Nat.pow_succ] at small
  rw [W.bits_split _ _ 8, ← shift, ← UInt64.toNat_toUInt8, ← sums.words_eq i j below _ (UInt8.toNat_lt _),
    show 64 * i + 8 * j + 8 = 64 * i + 8 * (j + 1) by omega, ← h _ (by omega), fromByte]

theorem ofWord_eq (sums : Sums W) (i : Nat) (word : UInt64) : sums.ofWord i word = W (bitsFrom (64 * i) word.toNat) := by
  have bytes (f) (h : Weighs W i 0 f) : (if word = 0 then 0 else f word) = W (bitsFrom (64 * i) word.toNat) := by
    split
    next zero => simp [zero, W.bits_zero]
    next => exact h word word.toNat_lt
  refine bytes (fromByte _ 0 _) ?_
  iterate 8 refine sums.weighs_fromByte (by decide) ?_
  exact fun word small => by rw [Nat.lt_one_iff.1 small, W.bits_zero]

end Sums
end Verify.Labels
