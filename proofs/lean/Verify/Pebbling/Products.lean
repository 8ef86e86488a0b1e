import Verify.Pebbling.Compulsory
import Verify.Pebbling.LoomisWhitney

/-!
# Transfers in a matrix product

A tree on the `left` or `right` is an operand with its copies, which descend from its root. In a `sum`, all nodes lead
to the root. The product `(i, j, k)` reads the left tree at `(i, k)` and the right one at `(k, j)`, and lies in the sum
at `(i, j)`. A tree is *present* while it has a red node; a sum only if that lasts until it is stored or its root is
made. So each *entry* of a tree but one takes a transfer.

Weigh the entries by the sizes of their kinds, and cut the game into segments, each just before a unit of weight enters.
The products of a segment touch only trees that are there or enter, and Loomis and Whitney's inequality bounds those.

With a context of 4 and sizes of 1, a segment of 6 entries touches 9 trees, and so has 5 products at most.
-/

namespace Verify.Pebbling
variable {G : Game} {r s t v : Nat}

inductive Kind where
  | left | right | sum
  deriving DecidableEq

structure Product where
  (node left right : Nat)
  point : Nat × Nat × Nat

structure Products where
  /-- The root of a node's tree. -/
  tree : Nat → Option Nat
  /-- Of a root. -/
  kind : Nat → Kind
  place : Nat → Nat × Nat
  /-- The least size in each kind of tree, in multiples of `unit`. -/
  weight : Kind → Nat
  unit : Nat
  products : List Product

namespace Products
variable (G) (M : Products)

def IsIn (v : Nat) (kind : Kind) (place : Nat × Nat) : Prop := ∃ r ∈ M.tree v, M.kind r = kind ∧ M.place r = place

def IsProduct (p : Product) : Prop :=
  Edge G p.left p.node ∧ Edge G p.right p.node ∧ M.IsIn p.left .left (p.point.1, p.point.2.2) ∧
    M.IsIn p.right .right (p.point.2.2, p.point.2.1) ∧ M.IsIn p.node .sum (p.point.1, p.point.2.1)

structure Valid : Prop where
  positive : 0 < M.unit ∧ 0 < M.weight .left * M.weight .right * M.weight .sum
  nodes : ∀ v r, M.tree v = some r → v < G.n ∧ M.tree r = some r ∧ M.unit * M.weight (M.kind r) ≤ G.size v
  copies : ∀ v r, M.tree v = some r → M.kind r ≠ .sum → v ≠ r → ∃ u, Edge G u v ∧ M.tree u = some r
  sums : ∀ v r, M.tree v = some r → M.kind r = .sum → v ≠ r → ∃ w, Edge G v w ∧ M.tree w = some r
  products : ∀ p ∈ M.products, M.IsProduct G p
  distinct : (M.products.map Product.point).Nodup

def most (weight : Nat) : Nat := mostPoints (M.weight .left) (M.weight .right) (M.weight .sum) weight

/-- The weight that the context can hold, with the result of a slide. -/
def room : Nat := G.context / M.unit + if G.sliding then M.weight .sum else 0

/-- The size of the first entry of each tree, which is no extra transfer. -/
def firstEntries : Nat := total (List.range G.n) fun r => if M.tree r = some r then M.unit * M.weight (M.kind r) else 0

open Classical in
/-- The weight of some trees. -/
noncomputable def weigh (Q : Nat → Prop) : Nat := total (List.range G.n) fun r => if Q r then M.weight (M.kind r) else 0

variable {G} (P : Play G)

def IsRed (r t : Nat) : Prop := ∃ v, M.tree v = some r ∧ P.red t v

/-- A sum is stored, or its root has just been made. -/
def Exits (r s : Nat) : Prop := s = P.first r + 1 ∨ ∃ v, M.tree v = some r ∧ (v, s) ∈ P.spills

def IsPresent (r t : Nat) : Prop :=
  M.IsRed P r t ∧ (M.kind r = .sum → ∃ s, t ≤ s ∧ M.Exits P r s ∧ ∀ q, t ≤ q → q ≤ s → M.IsRed P r q)

def Enters (r t : Nat) : Prop := ¬ M.IsPresent P r t ∧ M.IsPresent P r (t + 1)

/-- The weight that has entered before time `t`. -/
noncomputable def entered (t : Nat) : Nat := total (List.range t) fun s => M.weigh G (M.Enters P · s)

/-- The product is computed at `t`, for a sum that is then present. -/
def Works (p : Product) (t : Nat) : Prop := P.Does .compute t p.node ∧ ∀ r ∈ M.tree p.node, M.IsPresent P r (t + 1)

def Touches (p : Product) (r : Nat) : Prop := M.tree p.left = some r ∨ M.tree p.right = some r ∨ M.tree p.node = some r

/-- The products that are computed by the time that this weight has entered. -/
noncomputable def doneBy (weight : Nat) : Nat :=
  count M.products fun p => ∃ t, M.Works P p t ∧ M.entered P (t + 1) ≤ weight

variable {M P} {Q Q' Q'' : Nat → Prop}

theorem weigh_le_add (h : ∀ r, Q r → Q' r ∨ Q'' r) : M.weigh G Q ≤ M.weigh G Q' + M.weigh G Q'' := by
  simp only [weigh, ← total_add]
  exact total_mono fun r _ => by have := h r; clear h; grind

theorem weigh_mono (h : ∀ r, Q r → Q' r) : M.weigh G Q ≤ M.weigh G Q' :=
  total_mono fun r _ => by have := h r; split <;> simp [*]

theorem entered_succ : M.entered P (t + 1) = M.entered P t + M.weigh G (M.Enters P · t) := by
  simp [entered, List.range_succ]

theorem entered_mono (le : s ≤ t) : M.entered P s ≤ M.entered P t := by
  induction le with
  | refl => exact Nat.le_refl _
  | step _ ih => exact entered_succ ▸ Nat.le_add_right_of_le ih

theorem IsPresent.back (next : M.IsPresent P r (t + 1)) (red : M.IsRed P r t) : M.IsPresent P r t :=
  ⟨red, fun sum => (next.2 sum).imp fun _ ⟨le, exits, stays⟩ => ⟨by omega, exits, fun q after before =>
    (Nat.eq_or_lt_of_le after).elim (· ▸ red) (stays q · before)⟩⟩

theorem Exits.isPresent (exits : M.Exits P r t) (red : M.IsRed P r t) : M.IsPresent P r t :=
  ⟨red, fun _ => ⟨t, Nat.le_refl t, exits, fun _ after before => Nat.le_antisymm after before ▸ red⟩⟩

theorem IsPresent.since (present : M.IsPresent P r t) (le : s ≤ t) :
    M.IsPresent P r s ∨ ∃ q, s ≤ q ∧ q < t ∧ M.Enters P r q :=
  Pebbling.since (Holds := M.IsPresent P r) (fun _ h => Classical.or_iff_not_imp_left.2 (⟨·, h⟩)) le present

namespace Valid
variable (valid : M.Valid G) (P)
include valid

/-- Trace the pebble that its child reads back, through loads and stores, to a compute. -/
theorem exists_useful (sum : M.kind r = .sum) (v : Nat) :
    M.tree v = some r → G.given v = false → ∃ t, P.Does .compute t v ∧ M.IsPresent P r (t + 1) := by
  induction v using P.dag.induction with | step v ih => ?_
  intro inside computed
  by_cases root : v = r
  · have computes := P.computes_first (valid.nodes v r inside).1 computed
    exact ⟨_, computes, Exits.isPresent (.inl (by rw [root])) ⟨v, inside, (P.rules _ _).enters (.inl (.inl computes))⟩⟩
  obtain ⟨w, edge, child⟩ := valid.sums v r inside sum root
  obtain ⟨t, computes, present⟩ := ih w edge child edge.not_given
  have red := computes.parent_red edge
  replace present := present.back ⟨v, inside, red⟩
  clear computes ih
  induction t using Nat.strongRecOn with | ind t ih => ?_
  obtain _ | t := t
  · cases red
  rcases (P.rules t v).red red with red | makes | loads
  · exact ih t (by omega) red (present.back ⟨v, inside, red⟩)
  · exact ⟨t, makes.computes computed, present⟩
  obtain ⟨s, lt, stores⟩ := (Play.stored_of_blue ((P.rules t v).load loads)).resolve_left
    (by simp [Play.not_stored_of_not_given computed])
  have red := (P.rules s v).store stores
  exact ih s (by omega) red
    (Exits.isPresent (.inr ⟨v, inside, P.mem_events.2 ⟨stores, edge.not_sink⟩⟩) ⟨v, inside, red⟩)

/-- The products that touch only some trees are few. -/
theorem count_le_most {Done : Product → Prop} {weight : Nat} (light : M.weigh G Q ≤ weight)
    (touches : ∀ p ∈ M.products, Done p → ∀ r, M.Touches p r → Q r) : count M.products Done ≤ M.most weight := by
  have shadow {v : Nat} {kind : Kind} {place : Nat × Nat} (h : M.IsIn v kind place) (chosen : ∀ r ∈ M.tree v, Q r) :
      ∃ r ∈ List.range G.n, (Q r ∧ M.kind r = kind) ∧ M.place r = place :=
    h.imp fun r h => ⟨List.mem_range.2 (valid.nodes r r (valid.nodes v r h.1).2.1).1, ⟨chosen r h.1, h.2.1⟩, h.2.2⟩
  have square := loomis_whitney (Q := fun point => ∃ p ∈ M.products, Done p ∧ p.point = point) M.place valid.distinct
    (X := fun r => Q r ∧ M.kind r = .left) (Y := fun r => Q r ∧ M.kind r = .right) (Z := fun r => Q r ∧ M.kind r = .sum)
    (names := List.range G.n) fun i j k ⟨p, member, done, point⟩ => by
      obtain ⟨_, _, left, right, sum⟩ := valid.products p member
      rw [point] at left right sum
      exact ⟨shadow left fun r h => touches p member done r (.inl h),
        shadow right fun r h => touches p member done r (.inr (.inl h)),
        shadow sum fun r h => touches p member done r (.inr (.inr h))⟩
  refine Nat.le_trans ?_ (le_mostPoints valid.positive.2 square (Nat.le_trans ?_ light))
  · rw [count, count, total_map]
    exact total_mono fun p member => by
      split
      next done => rw [if_pos ⟨p, member, done, rfl⟩]; exact Nat.le_refl 1
      next => exact Nat.zero_le _
  · simp only [count, ← total_mul, ← total_add]
    exact total_mono fun r _ => by
      have kinds : M.kind r = .left ∨ M.kind r = .right ∨ M.kind r = .sum := by cases M.kind r <;> simp
      by_cases h : Q r <;> rcases kinds with kind | kind | kind <;> simp [h, kind]

/-- From time `s` until some weight has entered, the products touch only trees that are `Near` or enter. -/
theorem count_segment {Near : Nat → Prop} {Done : Product → Prop} {limit weight : Nat}
    (light : M.weigh G Near + (limit - M.entered P s) ≤ weight) (near : ∀ r, M.IsPresent P r s → Near r)
    (works : ∀ p ∈ M.products, Done p → ∃ t, M.Works P p t ∧ M.entered P (t + 1) ≤ limit ∧ s ≤ t + 1 ∧
      (s = t + 1 → ∀ r, M.IsRed P r t → Near r)) : count M.products Done ≤ M.most weight := by
  let Comes (stop r : Nat) := ∃ q, s ≤ q ∧ q < stop ∧ M.entered P (q + 1) ≤ limit ∧ M.Enters P r q
  have comes (k : Nat) : M.weigh G (Comes (s + k)) ≤ min (M.entered P (s + k)) limit - M.entered P s := by
    induction k with
    | zero => exact Nat.le_trans (weigh_mono (Q' := fun _ => False) fun _ ⟨_, _, _, _⟩ => by omega) (by simp [weigh])
    | succ k ih =>
      have := entered_succ (M := M) (P := P) (t := s + k)
      have := entered_mono (M := M) (P := P) (Nat.le_add_right s k)
      have last (r : Nat) :
          Comes (s + k + 1) r → Comes (s + k) r ∨ M.entered P (s + k + 1) ≤ limit ∧ M.Enters P r (s + k) :=
        fun ⟨q, after, before, h⟩ => (Nat.lt_succ_iff_lt_or_eq.1 before).imp (⟨q, after, ·, h⟩)
          fun (same : q = s + k) => same ▸ h
      rw [← Nat.add_assoc]
      by_cases fits : M.entered P (s + k + 1) ≤ limit
      · have := weigh_le_add (M := M) (G := G) fun r h => (last r h).imp_right And.right
        omega
      · have := weigh_mono (M := M) (G := G) fun r h => (last r h).resolve_right (fits ·.1)
        omega
  have comes := comes P.moves.length
  refine valid.count_le_most (Nat.le_trans (weigh_le_add (Q' := Near) (Q'' := Comes (s + P.moves.length)) fun _ => id)
    (by omega)) fun p member done r touches => ?_
  obtain ⟨t, ⟨computes, present⟩, fits, after, atOnce⟩ := works p member done
  have reached {q : Nat} (present : M.IsPresent P r q) (after : s ≤ q) (before : q ≤ t + 1) :
      Near r ∨ Comes (s + P.moves.length) r :=
    (present.since after).imp (near r) fun ⟨e, after, _, enters⟩ =>
      ⟨e, after, by have := computes.lt_length; omega, Nat.le_trans (entered_mono (by omega)) fits, enters⟩
  have operand {u : Nat} {kind : Kind} {place : Nat × Nat} (edge : Edge G u p.node) (h : M.IsIn u kind place)
      (other : kind ≠ .sum) (inside : M.tree u = some r) : Near r ∨ Comes (s + P.moves.length) r := by
    obtain ⟨r', inside', rfl, _⟩ := h
    obtain rfl : r' = r := Option.some.inj (inside'.symm.trans inside)
    have red : M.IsRed P r' t := ⟨u, inside, computes.parent_red edge⟩
    rcases Nat.eq_or_lt_of_le after with same | lt
    · exact .inl (atOnce same _ red)
    · exact reached ⟨red, (absurd · other)⟩ (by omega) (by omega)
  obtain ⟨edge, edge', left, right, _⟩ := valid.products p member
  rcases touches with h | h | h
  · exact operand edge left nofun h
  · exact operand edge' right nofun h
  · exact reached (present r h) after (Nat.le_refl _)

theorem weigh_red (t : Nat) : M.weigh G (M.IsRed P · t) ≤ G.context / M.unit := by
  rw [Nat.le_div_iff_mul_le valid.positive.1, Nat.mul_comm, weigh, ← total_mul]
  refine Nat.le_trans (total_le_of_partners (fun v => (M.tree v).getD 0) List.nodup_range fun r _ positive => ?_)
    (P.fits t).1
  have isRed : M.IsRed P r t := Classical.byContradiction fun h => by simp [h] at positive
  have ⟨v, inside, red⟩ := isRed
  have ⟨below, _, sized⟩ := valid.nodes v r inside
  exact ⟨v, List.mem_range.2 below, by simp [inside], by simpa [isRed, red] using sized⟩

/-- The trees that are red after a move, or before it if it computes in a sum. -/
theorem weigh_near (t : Nat) : M.weigh G (fun r => M.IsRed P r (t + 1) ∨
    M.IsRed P r t ∧ ∃ p ∈ M.products, P.Does .compute t p.node) ≤ M.room G := by
  by_cases slides : G.sliding ∧ ∃ p ∈ M.products, P.Does .compute t p.node
  · obtain ⟨sliding, p, member, computes⟩ := slides
    obtain ⟨root, inside, sum, _⟩ := (valid.products p member).2.2.2.2
    have single : M.weigh G (· = root) ≤ total [root] fun _ => M.weight .sum :=
      total_le_of_partners id List.nodup_range fun r _ positive => ⟨r, by grind⟩
    refine Nat.le_trans (weigh_le_add fun r h => ?_)
      (Nat.add_le_add (valid.weigh_red P t) (by simpa [sliding] using single))
    rcases h with ⟨v, inside', red⟩ | h
    · exact ((P.rules t v).red red).imp (⟨v, inside', ·⟩) fun (enters : P.Enters t v) =>
        Option.some.inj (inside'.symm.trans (enters.unique (.inl (.inl computes)) ▸ inside))
    · exact .inl h.1
  refine Nat.le_add_right_of_le (Nat.le_trans (weigh_mono fun r h => h.elim id ?_) (valid.weigh_red P (t + 1)))
  rintro ⟨⟨v, inside, red⟩, p, member, computes⟩
  exact ⟨v, inside, Decidable.by_contra fun gone =>
    slides ⟨((Play.Makes.keeps (.inl computes)).2 v red (by simpa using gone)).1, p, member, computes⟩⟩

theorem doneBy_le (weight : Nat) : M.doneBy P weight ≤ M.most weight :=
  valid.count_segment P (s := 0) (Near := fun _ => False) (limit := weight) (by simp [weigh])
    (fun _ ⟨⟨_, _, red⟩, _⟩ => by cases red) fun _ _ ⟨t, works, fits⟩ => ⟨t, works, fits, by omega, nofun⟩

/-- A segment starts with a unit that enters, so the context has one less than its room. -/
theorem doneBy_add (weight more : Nat) :
    M.doneBy P (weight + more) ≤ M.doneBy P weight + M.most (M.room G - 1 + more) := by
  by_cases crosses : ∃ t, weight < M.entered P (t + 1)
  case neg => exact Nat.le_add_right_of_le (count_mono fun _ _ => Exists.imp fun t h =>
    ⟨h.1, Nat.le_of_not_lt fun lt => crosses ⟨t, lt⟩⟩)
  obtain ⟨m, over, least⟩ := crosses.elim fun _ h => exists_least (Q := fun t => weight < M.entered P (t + 1)) h
  rcases Nat.eq_zero_or_pos more with rfl | positive
  · exact Nat.le_add_right ..
  have room := valid.weigh_near P m
  refine Nat.le_trans (count_mono fun p _ ⟨t, works, fits⟩ => ?_) (Nat.le_trans count_or (Nat.add_le_add_left
    (valid.count_segment P (s := m + 1) (limit := weight + more)
      (Near := fun r => M.IsRed P r (m + 1) ∨ M.IsRed P r m ∧ ∃ p ∈ M.products, P.Does .compute m p.node)
      (Done := fun p => ∃ t, M.Works P p t ∧ M.entered P (t + 1) ≤ weight + more ∧ m ≤ t)
      (by omega) (fun _ h => .inl h.1)
      fun p member ⟨t, works, fits, le⟩ => ⟨t, works, fits, by omega, fun same r red => ?_⟩) _))
  · exact (Nat.lt_or_ge weight (M.entered P (t + 1))).symm.imp (⟨t, works, ·⟩) (⟨t, works, fits, least t ·⟩)
  · obtain rfl : m = t := by omega
    exact .inr ⟨red, p, member, works.1⟩

/-- After `full` segments of some `length`, a last one has the `rest`. -/
theorem doneBy_segments (length full rest : Nat) (enough : full = 0 ∨ M.room G - 1 ≤ rest) :
    M.doneBy P (full * length + rest) ≤ full * M.most (M.room G - 1 + length) + M.most rest := by
  induction full generalizing rest with
  | zero => simpa using valid.doneBy_le P rest
  | succ full ih =>
    obtain ⟨more, rfl⟩ := Nat.exists_eq_add_of_le (enough.resolve_left (by omega))
    have earlier := ih (M.room G - 1 + length) (.inr (by omega))
    have last := valid.doneBy_add P (full * length + (M.room G - 1 + length)) more
    rw [show (full + 1) * length + (M.room G - 1 + more) = full * length + (M.room G - 1 + length) + more by
      rw [Nat.succ_mul]; omega, Nat.succ_mul]
    omega

theorem doneBy_all {weight : Nat} (le : M.entered P P.moves.length ≤ weight) :
    M.products.length ≤ M.doneBy P weight := by
  refine Nat.le_trans (Nat.le_of_eq (by simp [count])) (count_mono (Q := fun _ => True) fun p member _ => ?_)
  obtain ⟨edge, _, _, _, r, inside, sum, _⟩ := valid.products p member
  obtain ⟨t, computes, present⟩ := valid.exists_useful P sum p.node inside edge.not_given
  exact ⟨t, ⟨computes, fun r' h => Option.some.inj (inside.symm.trans h) ▸ present⟩,
    Nat.le_trans (entered_mono computes.lt_length) le⟩

/-- An operand enters for the first time or by a load, and each entry of a sum has an exit of its own. -/
theorem count_entries (fresh : M.kind r ≠ .sum → ∀ t, P.Makes t r → t ≤ P.first r) (root : M.tree r = some r)
    (stop : Nat) :
    count (List.range stop) (M.Enters P r) ≤ 1 + count (P.reloads ++ P.spills) (M.tree ·.1 = some r) := by
  have plus (t : Nat) : count ((r, t) :: (P.reloads ++ P.spills)) (M.tree ·.1 = some r) =
      1 + count (P.reloads ++ P.spills) (M.tree ·.1 = some r) := by rw [count, total_cons, if_pos root]; rfl
  by_cases sum : M.kind r = .sum
  · rw [← plus (P.first r + 1)]
    refine count_le_of_partners
      (fun t e => M.Enters P r t ∧ t < e.2 ∧ M.Exits P r e.2 ∧ ∀ q, t < q → q ≤ e.2 → M.IsRed P r q) List.nodup_range
      (fun t _ enters => ?_) fun t t' e h h' => ?_
    · obtain ⟨s, lt, exits, stays⟩ := enters.2.2 sum
      rcases id exits with rfl | ⟨v, inside, spill⟩
      · exact ⟨(r, _), List.mem_cons_self, root, enters, lt, exits, stays⟩
      · exact ⟨(v, s), by simp [spill], inside, enters, lt, exits, stays⟩
    have apart {t t' : Nat} (stays : ∀ q, t < q → q ≤ e.2 → M.IsRed P r q) (enters : M.Enters P r t') (lt : t' < e.2) :
        t' ≤ t := Nat.le_of_not_lt fun later => enters.1 (enters.2.back (stays t' later (by omega)))
    exact Nat.le_antisymm (apart h'.2.2.2 h.1 h.2.1) (apart h.2.2.2 h'.1 h'.2.1)
  rw [← plus (P.first r)]
  refine count_le_of_partners (fun t e => t = e.2) List.nodup_range ?_ fun _ _ _ h h' => h.trans h'.symm
  rintro t _ ⟨absent, ⟨v, inside, red⟩, _⟩
  have out (u : Nat) (inside : M.tree u = some r) : ¬ P.red t u := fun red => absent ⟨⟨u, inside, red⟩, (absurd · sum)⟩
  have enters := ((P.rules t v).red red).resolve_left (out v inside)
  have isRoot (h : P.Makes t v ∨ P.first v = t) : v = r := Decidable.by_contra fun other => by
    obtain ⟨u, edge, parent⟩ := valid.copies v r inside sum other
    exact out u parent (Play.Does.parent_red (h.elim (·.computes edge.not_given) (· ▸ P.computes_child edge)) edge)
  rcases Nat.eq_or_lt_of_le enters.first.2 with same | again
  · obtain rfl := isRoot (.inr same)
    exact ⟨_, List.mem_cons_self, root, same.symm⟩
  have loads := enters.resolve_left fun makes => by
    obtain rfl := isRoot (.inl makes)
    exact Nat.not_le_of_lt again (fresh sum t makes)
  exact ⟨(v, t), List.mem_cons_of_mem _ (List.mem_append_left _ (P.mem_events.2 ⟨loads, again⟩)), inside, rfl⟩

/-- All that enters is a first entry or an extra transfer, if no operand's root is made twice. -/
theorem entered_le (fresh : ∀ t r, M.tree r = some r → M.kind r ≠ .sum → P.Makes t r → t ≤ P.first r) (stop : Nat) :
    M.unit * M.entered P stop ≤ M.firstEntries G + P.extraTransfers := by
  have fibres := total_fibres (l := P.reloads ++ P.spills) (key := fun e => (M.tree e.1).getD 0) (n := G.n)
    (f := (G.size ·.1))
  rw [Play.extraTransfers, ← total_append]
  refine Nat.le_trans ?_ (Nat.add_le_add_left
    (Nat.le_trans (Nat.le_of_eq fibres) (total_mono fun _ _ => by split <;> simp)) _)
  simp only [entered, weigh]
  rw [total_comm, ← total_mul, firstEntries, ← total_add]
  refine total_mono fun r _ => ?_
  by_cases root : M.tree r = some r
  case neg =>
    have never (t : Nat) : ¬ M.Enters P r t := fun ⟨_, ⟨v, inside, _⟩, _⟩ => root (valid.nodes v r inside).2.1
    simp [never]
  calc _ = M.unit * M.weight (M.kind r) * count (List.range stop) (M.Enters P r) := by
        rw [Nat.mul_assoc, count, ← total_mul (c := M.weight _)]
        exact congrArg _ (total_congr fun t _ => by split <;> simp)
    _ ≤ _ := Nat.mul_le_mul_left _ (valid.count_entries P (fun other t => fresh t r root other) root stop)
    _ ≤ _ := by
      rw [Nat.mul_add, Nat.mul_one, if_pos root, total_filter]
      exact Nat.add_le_add_left (mul_count_le fun e _ inside => by simpa [inside] using (valid.nodes _ r inside).2.2) _

end Valid
end Products
end Verify.Pebbling
