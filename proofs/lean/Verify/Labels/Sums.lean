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
  /-- For each word, the 256 weights of each of its eight bytes. There are none if a sum might not fit into a word. -/
  words : Array (Vector Nat 2048)
  singles : Array Nat
  /-- `W` itself, which would otherwise be built anew for each sum. -/
  weights : Weights
  weights_eq : weights = W
  words_eq : ∀ i (_ : i < words.size) j x (_ : j < 8) (_ : x < 256),
    words[i][256 * j + x] = W (bitsFrom (64 * i + 8 * j) x)
  small : 0 < words.size → ∀ A, W A < 2 ^ 64
  singles_eq : ∀ v, singles.getD v 0 = W {v}

namespace Sums
variable {W : Weights}

def of (W : Weights) : Sums W where
  words := .ofFn (n := if sumTo W.n W.of < 2 ^ 64 then W.n / 64 + 1 else 0) fun i =>
    .ofFn fun k => W.ofBits (64 * i + 8 * (k / 256)) (k % 256)
  singles := .ofFn (n := W.n) (W.of ·)
  weights := W
  weights_eq := rfl
  words_eq i _ j x _ _ := by
    rw [Array.getElem_ofFn, Vector.getElem_ofFn, W.ofBits_eq]
    simp only [show (256 * j + x) / 256 = j by omega, show (256 * j + x) % 256 = x by omega]
  small some A := by
    rw [Array.size_ofFn] at some
    have := W.le_sum A
    split at some <;> omega
  singles_eq v := by rw [getD_ofFn, W.single]; rfl

@[inline] def one (sums : Sums W) (v : Nat) : Nat := sums.singles.getD v 0

@[simp] theorem one_eq (sums : Sums W) (v : Nat) : sums.one v = W {v} := sums.singles_eq v

/-- The weight of the bytes from number `j` on, which are shifted down, given that of the `later` ones. -/
@[inline] def fromByte (table : Vector Nat 2048) (j : Nat) (later : UInt64 → UInt64) (word : UInt64)
    (below : j < 8 := by decide) : UInt64 :=
  (table[256 * j + word.toUInt8.toNat]'(by have := word.toUInt8.toNat_lt; omega)).toUInt64 + later (word >>> 8)

/-- The loop over the bytes is unrolled. -/
@[inline] def fromBytes (t : Vector Nat 2048) (word : UInt64) : UInt64 :=
  fromByte t 0 (word := word) fun w => fromByte t 1 (word := w) fun w => fromByte t 2 (word := w) fun w =>
    fromByte t 3 (word := w) fun w => fromByte t 4 (word := w) fun w => fromByte t 5 (word := w) fun w =>
      fromByte t 6 (word := w) fun w => fromByte t 7 (word := w) fun _ => 0

def ofWord (sums : @& Sums W) (i : @& Nat) (word : UInt64) : Nat :=
  if word = 0 then 0
  else if h : i < sums.words.size then (fromBytes sums.words[i] word).toNat
  else sums.weights.ofBits (64 * i) word.toNat

def Weighs (W : Weights) (i j : Nat) (f : UInt64 → UInt64) : Prop :=
  ∀ word : UInt64, word.toNat < 256 ^ (8 - j) → f word = .ofNat (W (bitsFrom (64 * i + 8 * j) word.toNat))

theorem weighs_fromByte (sums : Sums W) {i j : Nat} {later : UInt64 → UInt64} (inside : i < sums.words.size)
    (below : j < 8) (h : Weighs W i (j + 1) later) : Weighs W i j (fromByte sums.words[i] j later · below) := by
  intro word small
  have shift : (word >>> 8).toNat = word.toNat / 2 ^ 8 := by simp [Nat.shiftRight_eq_div_pow]
  rw [show 8 - j = 8 - (j + 1) + 1 by omega, Nat.pow_succ] at small
  rw [W.bits_split _ _ 8, ← shift, ← UInt64.toNat_toUInt8, ← sums.words_eq i inside j _ below (UInt8.toNat_lt _),
    show 64 * i + 8 * j + 8 = 64 * i + 8 * (j + 1) by omega, UInt64.ofNat_add, ← h _ (by omega)]
  rfl

theorem ofWord_eq (sums : Sums W) (i : Nat) (word : UInt64) :
    sums.ofWord i word = W (bitsFrom (64 * i) word.toNat) := by
  unfold ofWord
  split
  next zero => simp [zero, W.bits_zero]
  split
  next inside =>
    have : Weighs W i 0 (fromBytes sums.words[i]) := by
      unfold fromBytes
      iterate 8 refine sums.weighs_fromByte inside (by decide) ?_
      exact fun word small => by rw [Nat.lt_one_iff.1 small, W.bits_zero]; rfl
    rw [this word word.toNat_lt]
    exact UInt64.toNat_ofNat_of_lt' (sums.small (by omega) _)
  next => rw [sums.weights_eq, W.ofBits_eq]

end Sums
end Verify.Labels
