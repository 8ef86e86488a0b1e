import Verify.Definitions

/-! # Sums of natural numbers over lists, and the room that sets of nodes take -/

namespace Verify.Pebbling
variable {α β : Type} {l : List α} {f g : α → Nat}

/-- The sum of `f` over a list. -/
def total (l : List α) (f : α → Nat) : Nat := (l.map f).sum

@[simp] theorem total_nil : total [] f = 0 := rfl

@[simp] theorem total_cons {a : α} : total (a :: l) f = f a + total l f := rfl

@[simp] theorem total_append {l' : List α} : total (l ++ l') f = total l f + total l' f := by simp [total]

@[simp] theorem total_map {l : List β} {h : β → α} : total (l.map h) f = total l fun b => f (h b) := by
  simp [total, Function.comp_def]

theorem total_flatMap {l : List β} {h : β → List α} : total (l.flatMap h) f = total l fun b => total (h b) f := by
  induction l <;> simp [*]

theorem total_filter {p : α → Bool} : total (l.filter p) f = total l fun a => if p a then f a else 0 := by
  induction l with
  | nil => rfl
  | cons a l ih => by_cases h : p a <;> simp [h, ih]

theorem total_add : (total l fun a => f a + g a) = total l f + total l g := by
  induction l <;> simp [*]; omega

theorem total_mul {c : Nat} : (total l fun a => c * f a) = c * total l f := by
  induction l <;> simp [*, Nat.mul_add]

@[simp] theorem total_const {c : Nat} : (total l fun _ => c) = l.length * c := by
  induction l <;> simp [*, Nat.add_mul, Nat.add_comm]

theorem total_comm {l' : List β} {f : α → β → Nat} :
    (total l fun a => total l' (f a)) = total l' fun b => total l (f · b) := by
  induction l <;> simp [*, total_add]

theorem total_mono (h : ∀ a ∈ l, f a ≤ g a) : total l f ≤ total l g := by
  induction l with
  | nil => simp
  | cons a l ih => exact Nat.add_le_add (h a (by simp)) (ih fun b hb => h b (by simp [hb]))

theorem total_congr (h : ∀ a ∈ l, f a = g a) : total l f = total l g := congrArg List.sum (List.map_congr_left h)

theorem le_total {a : α} (h : a ∈ l) : f a ≤ total l f := by
  obtain ⟨s, t, rfl⟩ := List.append_of_mem h
  simp; omega

theorem total_perm {l' : List α} (h : l.Perm l') : total l f = total l' f := (h.map f).sum_nat

theorem dvd_total {c : Nat} (h : ∀ a ∈ l, c ∣ f a) : c ∣ total l f := by
  induction l with
  | nil => simp
  | cons a l ih => exact Nat.dvd_add (h a (by simp)) (ih fun b hb => h b (by simp [hb]))

/-- A sum, taken key by key. -/
theorem total_fibres {key : α → Nat} {n : Nat} :
    (total (List.range n) fun v => total (l.filter (key · == v)) f) =
      total l fun a => if key a < n then f a else 0 := by
  induction n with
  | zero => simp
  | succ n ih =>
    rw [List.range_succ, total_append, ih, total_cons, total_nil, Nat.add_zero, total_filter, ← total_add]
    exact total_congr fun a _ => by clear ih; grind

/-- Each item that counts has a partner of its own in another list, which counts as much. -/
theorem total_le_of_partners {l' : List β} {f' : β → Nat} (owner : β → α) (distinct : l.Nodup)
    (partner : ∀ a ∈ l, 0 < f a → ∃ b ∈ l', owner b = a ∧ f a ≤ f' b) : total l f ≤ total l' f' := by
  induction l generalizing l' with
  | nil => simp
  | cons a l ih =>
    obtain ⟨fresh, rest⟩ := List.nodup_cons.1 distinct
    rcases Nat.eq_zero_or_pos (f a) with zero | positive
    · simpa [zero] using ih rest fun c hc => partner c (by simp [hc])
    obtain ⟨b, member, rfl, _⟩ := partner a (by simp) positive
    obtain ⟨s, t, rfl⟩ := List.append_of_mem member
    have := ih (l' := s ++ t) rest fun c hc positive => by
      obtain ⟨d, hd, rfl, le⟩ := partner c (by simp [hc]) positive
      have : d ≠ b := fun same => fresh (same ▸ hc)
      exact ⟨d, by simpa [this] using hd, rfl, le⟩
    simp at this ⊢; omega

/-- The greatest value of `f` on a list, or 0. -/
def greatest (l : List α) (f : α → Nat) : Nat := l.foldr (fun a => max (f a)) 0

theorem le_greatest {a : α} (h : a ∈ l) : f a ≤ greatest l f := by
  induction h with
  | head => exact Nat.le_max_left ..
  | tail _ _ ih => exact Nat.le_trans ih (Nat.le_max_right ..)

theorem greatest_le {c : Nat} (h : ∀ a ∈ l, f a ≤ c) : greatest l f ≤ c := by
  induction l with
  | nil => exact Nat.zero_le c
  | cons a l ih => exact Nat.max_le.2 ⟨h a (by simp), ih fun b hb => h b (by simp [hb])⟩

/-- The least value of `f` on a list, or 1. -/
def least (l : List α) (f : α → Nat) : Nat := (l.map f).min?.getD 1

theorem least_le {a : α} (h : a ∈ l) : least l f ≤ f a := List.min?_getD_le_of_mem (List.mem_map_of_mem h)

/-- A quotient, rounded up. -/
def divideUp (a b : Nat) : Nat := (a + b - 1) / b

theorem divideUp_le {a b c : Nat} (h : a ≤ b * c) : divideUp a b ≤ c := by
  rcases Nat.eq_zero_or_pos b with rfl | positive
  · simp [divideUp]
  · exact Nat.le_of_lt_succ (Nat.div_lt_of_lt_mul (by rw [Nat.mul_succ]; omega))

theorem sumTo_eq_total {n : Nat} {f : Nat → Nat} : sumTo n f = total (List.range n) f := rfl

variable {G : Game} {set other : Nat → Bool} {v : Nat}

theorem room_eq_total : G.room set = total ((List.range G.n).filter set) G.size := total_filter.symm

theorem room_mono (subset : ∀ v < G.n, set v → other v) : G.room set ≤ G.room other :=
  total_mono fun v hv => by have := subset v (List.mem_range.1 hv); split <;> simp [*]

@[simp] theorem room_empty : G.room (fun _ => false) = 0 := by simp [Game.room, sumTo_eq_total]

theorem room_union : G.room (fun v => set v || other v) ≤ G.room set + G.room other := by
  simp only [Game.room, sumTo_eq_total, ← total_add]
  exact total_mono fun v _ => by by_cases h : set v <;> simp [h]

theorem room_add : G.room (add set v) = G.room set + if v < G.n ∧ set v = false then G.size v else 0 := by
  simp only [Game.room, sumTo_eq_total]
  induction G.n with
  | zero => simp
  | succ n ih => simp only [List.range_succ, total_append, ih, total_cons, total_nil]; grind [add]

theorem room_remove : G.room (remove set v) + (if v < G.n ∧ set v then G.size v else 0) = G.room set := by
  simp only [Game.room, sumTo_eq_total]
  induction G.n with
  | zero => simp
  | succ n ih => simp only [List.range_succ, total_append, ← ih, total_cons, total_nil]; grind [remove]

theorem total_le_room {l : List Nat} (distinct : l.Nodup) (inside : ∀ v ∈ l, v < G.n ∧ set v) :
    total l G.size ≤ G.room set :=
  total_le_of_partners id distinct fun v hv _ => ⟨v, by simp [inside v hv]⟩

end Verify.Pebbling
