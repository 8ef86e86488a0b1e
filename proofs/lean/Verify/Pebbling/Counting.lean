import Verify.Pebbling.Sums

/-! # Counting the items of a list that meet a condition -/

namespace Verify.Pebbling
variable {α β : Type} {l : List α} {Q Q' : α → Prop}

open Classical in
noncomputable def count (l : List α) (Q : α → Prop) : Nat := total l fun a => if Q a then 1 else 0

theorem count_eq_length [DecidablePred Q] : count l Q = (l.filter (Q ·)).length := by
  have : total (l.filter (Q ·)) (fun _ => 1) = count l Q := total_filter.trans (total_congr fun a _ => by simp)
  simp [← this]

theorem count_eq_zero (none : ∀ a, ¬ Q a) : count l Q = 0 := by simp [count, none]

theorem count_mono (h : ∀ a ∈ l, Q a → Q' a) : count l Q ≤ count l Q' :=
  total_mono fun a member => by have := h a member; split <;> simp [*]

theorem count_lt (h : ∀ a, Q a → Q' a) (a : α) (member : a ∈ l) (new : Q' a ∧ ¬ Q a) : count l Q < count l Q' := by
  obtain ⟨s, t, rfl⟩ := List.append_of_mem member
  have := count_mono (l := s) fun a _ => h a
  have := count_mono (l := t) fun a _ => h a
  simp only [count, total_append, total_cons, if_pos new.1, if_neg new.2] at *
  omega

theorem count_pos (a : α) (member : a ∈ l) (h : Q a) : 0 < count l Q :=
  Nat.zero_lt_of_lt (count_lt (Q := fun _ => False) (by simp) a member ⟨h, id⟩)

theorem count_or : count l (fun a => Q a ∨ Q' a) ≤ count l Q + count l Q' := by
  simp only [count, ← total_add]
  exact total_mono fun a _ => by by_cases h : Q a <;> by_cases h' : Q' a <;> simp [h, h']

theorem mul_count_le {c : Nat} {f : α → Nat} (h : ∀ a ∈ l, Q a → c ≤ f a) : c * count l Q ≤ total l f := by
  rw [count, ← total_mul]
  exact total_mono fun a member => by have := h a member; split <;> simp [*]

/-- Each item has a partner, and no two have the same. -/
theorem count_le_of_partners {l' : List β} {Q' : β → Prop} (Partner : α → β → Prop) (distinct : l.Nodup)
    (partner : ∀ a ∈ l, Q a → ∃ b ∈ l', Q' b ∧ Partner a b)
    (unique : ∀ a a' b, Partner a b → Partner a' b → a = a') : count l Q ≤ count l' Q' := by
  cases l with
  | nil => exact Nat.zero_le _
  | cons head _ =>
    have : Nonempty α := ⟨head⟩
    refine total_le_of_partners (fun b => Classical.epsilon (Partner · b)) distinct fun a member positive => ?_
    have h : Q a := Classical.byContradiction fun h => by simp [h] at positive
    obtain ⟨b, member, h', partner⟩ := partner a member h
    exact ⟨b, member, unique _ _ b (Classical.epsilon_spec (p := (Partner · b)) ⟨a, partner⟩) partner, by simp [h, h']⟩

/-- Each item is taken by an event, each event has one time, and at that time it takes at most `most` items. -/
theorem count_le_mul {most : Nat} (events : List β) (When : β → Nat → Prop) (Takes : β → Nat → α → Prop)
    (unique : ∀ e t t', When e t → When e t' → t = t') (bound : ∀ e t, When e t → count l (Takes e t) ≤ most)
    (taken : ∀ a, Q a → ∃ e ∈ events, ∃ t, When e t ∧ Takes e t a) : count l Q ≤ most * events.length := by
  induction events generalizing Q with
  | nil => exact Nat.le_of_eq (count_eq_zero fun a h => by simpa using taken a h)
  | cons e events ih =>
    have own : count l (fun a => ∃ t, When e t ∧ Takes e t a) ≤ most := by
      by_cases happens : ∃ t, When e t
      · obtain ⟨t, h⟩ := happens
        exact Nat.le_trans (count_mono fun a _ ⟨t', h', takes⟩ => unique e t' t h' h ▸ takes) (bound e t h)
      · rw [count_eq_zero fun a ⟨t, h, _⟩ => happens ⟨t, h⟩]
        exact Nat.zero_le _
    refine Nat.le_trans (count_mono fun a _ h => ?_) (Nat.le_trans count_or (Nat.add_le_add (ih fun _ => id) own))
    obtain ⟨other, member, h⟩ := taken a h
    exact (List.mem_cons.1 member).symm.imp (⟨other, ·, h⟩) fun (same : other = e) => same ▸ h

end Verify.Pebbling
