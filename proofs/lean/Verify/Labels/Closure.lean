import Verify.Labels.Subsumption

/-!
# Closed sets of labels

Labels are *closed* if each step back from one of them leads to a position that is covered. Then all their claims are
true. For suppose that a game refutes one. Take such a game with the fewest productive moves, and of those one with the
fewest transfers and emits. It may be taken to end with one of the label's steps back. The rest of it is smaller, so it
refutes no claim, and the position that it reaches is covered. So the whole game costs at least the floor after all.

Take b = f(a), with a in memory, and the false floor (1, 3). The end, "b blue", is not covered by the heuristic (1, 2),
so it would have to be a label. Its step back leads to "a red", which is a start and so cannot be one.
-/

namespace Verify.Labels
open Mask

variable {M : Type} [Mask M] {G : Rules} {floor : List (Nat × Nat)} {known : Int → Int → Prop}
  (K : Masked G M) (T : Table G M floor known) {red blue pool : M} {calls transfers v : Nat} {k c t : Int}

@[specialize] def canMake (red : M) (v : Nat) : Bool :=
  let all := red ∪ single v ∪ row K.parents v
  K.size.total all ≤ G.context || G.sliding && K.size.total (all \ single v) ≤ G.context &&
    any (row K.parents v \ red) fun over => K.size.total (all \ single over) ≤ G.context

theorem canMake_iff (one : nodes (single v : M) = {v}) : canMake K red v ↔ G.CanMake (nodes red) v := by
  have slide (over) (h : over ∈ G.parents v) := nodes_single_of (m := row K.parents v) (v := over) (by simpa)
  have loop := G.no_loop v
  simp only [canMake, Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, any_iff, Sums.total_eq, nodes_union,
    nodes_diff, K.parents_eq, one]
  clear one
  constructor
  · rintro (fits | ⟨⟨sliding, before⟩, over, mem, after⟩)
    · exact ⟨Nat.le_trans (G.size.mono _ _) fits, v, (absurd · loop), Nat.le_trans (G.size.mono _ _) fits⟩
    · rw [slide over mem.1] at after
      exact ⟨Nat.le_trans (G.size.mono _ _) before, over, fun _ => sliding, Nat.le_trans (G.size.mono _ _) after⟩
  · rintro ⟨before, over, sliding, after⟩
    by_cases mem : over ∈ G.parents v \ nodes red
    · refine .inr ⟨⟨sliding mem.1, Nat.le_trans (G.size.mono _ _) before⟩, over, mem, ?_⟩
      rw [slide over mem.1]
      exact Nat.le_trans (G.size.mono _ _) after
    · exact .inl (Nat.le_trans (G.size.mono _ _) after)

/-- No later source of the stream is still to be undone. -/
@[inline] def inOrder (unfinished : M) (v : Nat) : Bool := !has K.streamed v || all (unfinished ∩ K.streamed) (· ≤ v)

@[inline] def inTurn (values above : M) (v : Nat) : Bool :=
  (!has above v || G.recompute && !has K.streamed v && 0 < K.size.one v) && inOrder K (values ∪ above) v

theorem inTurn_of {values : M} (turn : G.InTurn v (nodes values)) : inTurn K values (K.above values) v := by
  obtain ⟨node, again, order⟩ := turn
  have : G.size {v} = G.sizeOf v := (G.size.single v).trans (if_pos node.1)
  simp only [inTurn, inOrder, Bool.and_eq_true, Bool.or_eq_true, Bool.not_eq_true', has_eq_false, all_iff,
    decide_eq_true_eq, Sums.one_eq, nodes_inter, nodes_union, K.above_eq, K.streamed_eq]
  unfold Rules.Repeatable at again
  sets

/-- Check each minimal set of stores from the `pool` that makes `held` fit into memory. -/
@[inline] def allStores (held pool : M) (check : M → Bool) : Bool :=
  if G.n ≤ G.memory && K.unit || K.holds held then check empty
  else allMinimal (fun S => K.holds (held \ S)) check (fun _ => 0) 1 pool

theorem of_allStores {held : M} {check : M → Bool} {S : Nodes} (h : allStores K held pool check)
    (least : S ⊆ nodes pool ∧ Minimal (fun S => G.size ((nodes held \ S) \ G.emitted) ≤ G.memory) S) :
    ∃ m, nodes m = S ∧ check m := by
  unfold allStores at h
  split at h
  next fits =>
    have fits : G.size (nodes held \ G.emitted) ≤ G.memory := by
      simp only [Bool.or_eq_true, Bool.and_eq_true, decide_eq_true_eq, K.holds_iff] at fits
      exact fits.elim (fun h => Nat.le_trans ((K.unit_sizes h.2).le _) h.1) id
    exact ⟨empty, nodes_empty.trans (Nodes.ext fun u => ⟨nofun, fun mem =>
      least.2.2 u mem (Nat.le_trans (G.size.mono _ _) fits)⟩), h⟩
  next =>
    exact of_allMinimal h least.2 (fun _ _ _ => Nat.le_trans (G.size.mono _ _)) (by simp) (fun _ => 0) (by simp) nofun
      (by rw [nodes_empty]; exact ⟨nofun, fun u h => .inr (least.1 u h)⟩) Nat.one_pos

/-- Cover each way to undo `v` with these `loads`, where `kept` is what else was blue before. -/
@[specialize] def coverKept (red blue loads kept : M) (v calls transfers : Nat) : Bool :=
  let before := (red \ loads ∪ row K.parents v) \ single v
  allStores K (kept ∪ loads) ((kept \ loads) ∩ before) fun stores =>
    coverLikely K T before ((kept ∪ loads) \ stores) (calls + K.cost.one v)
      (transfers + K.size.total (loads ∪ (blue \ kept) \ K.emitted ∪ stores))

/-- Cover each way to undo the compute of one of the `candidates`. Most sets of loads are not even listed, as they add
so much to the heuristic that it reaches the floor. -/
@[specialize] def coverComputes (candidates pool red blue above : M) (calls transfers : Nat) : Bool :=
  let made := calls + K.cost.total (red ∪ blue ∪ above)
  let moved := transfers + K.size.total (K.due red blue above)
  let once := ceiling made 0 floor
  let firstLoads := K.stored \ above
  let noStores := blue ∪ K.stored ∪ K.emitted
  all (candidates \ K.stored) fun v => !inTurn K (red ∪ blue) above v ||
    let limit := if has above v then ceiling (made + K.cost.one v) 0 floor else once
    let price (u : Nat) := if limit = 0 then 0 else
      (if has firstLoads u then 0 else K.size.one u) + if has noStores u then 0 else K.size.one u
    let budget := if limit = 0 then 1 else limit - 1 - moved
    budget = 0 || allMinimal (fun loads => canMake K (red \ loads) v) (price := price) (budget := budget)
      (pool := pool \ single v) fun loads =>
        coverKept K T red blue loads (blue \ single v) v calls transfers &&
          (!(has red v && has blue v && has above v) || coverKept K T red blue loads blue v calls transfers)

theorem Weights.without (W : Weights) {A X : Nodes} (mem : v ∈ A) [Decidable (v ∈ X)] :
    (if v ∈ X then 0 else W {v}) + W ((A \ {v}) \ X) ≤ W (A \ X) := by
  split
  · exact Nat.zero_add _ ▸ W.mono _ _
  · exact W.pack _ _ _

theorem of_coverComputes {candidates : M}
    (h : coverComputes K T candidates pool red blue (K.above (red ∪ blue)) calls transfers)
    (step : ∃ v ∈ nodes candidates, G.Undoes v (nodes pool) (nodes red) (nodes blue) k c t)
    (within : nodes pool ⊆ nodes red) (known : ∀ m, known (k - 1) m) :
    Bounded floor (calls + c) (transfers + t) := by
  obtain ⟨v, mem, turn, L, kept, S, ⟨pooled, fewest⟩, older, least, before⟩ := step
  have one := nodes_single_of mem
  replace h := all_iff.1 h v (by simp [mem, turn.node.2])
  rw [inTurn_of K (by simpa using turn), Bool.not_true, Bool.false_or] at h
  extract_lets limit price budget at h
  have ⟨leastCalls, leastTransfers⟩ := before.least_with_loads turn.node.2
    (fun u h => ⟨within u (pooled u h).1, (pooled u h).2⟩)
    (by obtain rfl | ⟨rfl, -⟩ := older <;> simp +contextual [Nodes.subset_iff]) least.1
  let total (A : Nodes) := if limit = 0 then 0 else
    G.size (A \ (G.stored \ G.above (nodes red ∪ nodes blue))) + G.size (A \ (nodes blue ∪ G.stored ∪ G.emitted))
  obtain dear | cheap := Nat.lt_or_ge (total L) budget |>.symm
  · obtain ⟨most, reached⟩ := Nat.exists_eq_succ_of_ne_zero (n := limit) fun none =>
      by simp [total, budget, none] at dear
    simp only [total, budget, reached, Nat.succ_ne_zero, if_false, Sums.total_eq, K.due_eq] at dear
    simp only [limit, Sums.total_eq, Sums.one_eq, has_iff, nodes_union, K.above_eq] at reached
    split at reached <;> refine ((of_ceiling reached).resolve_left nofun).mono ?_
    · rename_i again
      have := G.cost.mono {v} ({v} ∩ G.above (nodes red ∪ nodes blue)) fun u same =>
        ⟨same, by simpa [show u = v from same] using again⟩
      omega
    · omega
  obtain ⟨loads, rfl, h⟩ := of_allMinimal ((Bool.or_eq_true_iff.1 h).resolve_left (by simp; omega)) fewest
    (fun _ _ _ h => h.mono) (by simp [canMake_iff K one]) total
    (fun A u mem => by
      classical
      have := G.size.without (X := G.stored \ G.above (nodes red ∪ nodes blue)) mem
      have := G.size.without (X := nodes blue ∪ G.stored ∪ G.emitted) mem
      simp only [price, total, has_iff, Sums.one_eq, nodes_diff, nodes_union, K.above_eq, K.stored_eq, K.emitted_eq]
      by_cases none : limit = 0 <;> simp only [none, if_true, if_false] <;> omega)
    nofun (by rw [nodes_empty, nodes_diff, one]; exact ⟨nofun, fun u h => .inr (pooled u h)⟩)
    (by rwa [nodes_empty, show L \ ∅ = L from Nodes.ext (by simp)])
  obtain ⟨kept, rfl, h⟩ : ∃ m, nodes m = kept ∧ coverKept K T red blue loads m v calls transfers := by
    rw [Bool.and_eq_true] at h
    obtain rfl | ⟨rfl, older⟩ := older
    · exact ⟨_, by simp [one], h.1⟩
    · exact ⟨_, rfl, by simpa [older.1.1, older.1.2, older.2] using h.2⟩
  obtain ⟨stores, rfl, h⟩ := of_allStores K (S := S) h (by simpa [one] using least)
  have covered := of_coverLikely K T h
  simp only [Sums.total_eq, Sums.one_eq, nodes_union, nodes_diff, K.parents_eq, K.emitted_eq, one] at covered
  exact (covered _ _ _ before fun m _ => known m).mono

/-- Cover each way to undo a load. -/
@[specialize] def coverLoads (pool red blue : M) (calls transfers : Nat) : Bool :=
  all (red \ K.emitted) fun v => K.size.one v = 0 ||
    allStores K (blue ∪ single v) ((pool \ K.emitted) \ single v) fun stores =>
      G.context < K.size.total (red ∪ stores) ||
        cover K T false ((red ∪ stores) \ single v) ((blue ∪ single v) \ stores) calls
          (transfers + K.size.total (stores ∪ single v))

theorem of_coverLoads (h : coverLoads K T pool red blue calls transfers)
    (step : ∃ v, G.Unloads v (nodes pool) (nodes red) (nodes blue) k c t)
    (known : ∀ m < t + G.emits (nodes blue), known k m) : Bounded floor (calls + c) (transfers + t) := by
  obtain ⟨v, mem, sized, S, least, fits, before⟩ := step
  have one := nodes_single_of mem.1
  replace h := (Bool.or_eq_true_iff.1 (all_iff.1 h v (by simpa using mem))).resolve_left (by simp; omega)
  obtain ⟨stores, rfl, h⟩ := of_allStores K (S := S) h (by simpa [one] using least)
  have covered := of_cover K T ((Bool.or_eq_true_iff.1 h).resolve_left (by simpa using fits))
  simp only [Sums.total_eq, nodes_union, nodes_diff, one] at covered
  have := G.size.mono {v} (nodes stores ∪ {v})
  have : G.emits ((nodes blue ∪ {v}) \ nodes stores) ≤ G.emits (nodes blue) := Rules.emits_le
  exact (covered _ _ _ before fun m h => known m (by have := h.resolve_left nofun; omega)).mono

/-- Cover each way to undo a store or an emit. -/
@[specialize] def coverStores (red blue : M) (calls transfers : Nat) : Bool :=
  all blue fun v => G.context < K.size.total (red ∪ single v) ||
    cover K T false (red ∪ single v) (blue \ single v) calls (transfers + K.size.total (single v \ K.emitted))

theorem of_coverStores (h : coverStores K T red blue calls transfers) (unit : G.UnitSizes) (mem : v ∈ nodes blue)
    (before : G.Reaches (nodes red ∪ {v}) (nodes blue \ {v}) k c (t - G.size ({v} \ G.emitted)))
    (known : ∀ m < t + G.emits (nodes blue), known k m) : Bounded floor (calls + c) (transfers + t) := by
  have one := nodes_single_of mem
  have covered := of_cover K T
    ((Bool.or_eq_true_iff.1 (all_iff.1 h v mem)).resolve_left (by simpa [one] using before.red_fits))
  simp only [Sums.total_eq, nodes_union, nodes_diff, K.emitted_eq, one] at covered
  have below := before.node_lt v (.inl (.inr rfl))
  have : G.emits (nodes blue \ {v}) < G.emits (nodes blue) + G.size ({v} \ G.emitted) := by
    by_cases emitted : v ∈ G.emitted
    · exact Nat.lt_add_right _ (Weights.ones_lt below)
    · have : G.emits (nodes blue \ {v}) ≤ G.emits (nodes blue) := Rules.emits_le
      have := G.size.mono {v} ({v} \ G.emitted)
      have := unit.single below
      omega
  exact (covered _ _ _ before fun m h => known m (by have := h.resolve_left nofun; omega)).mono

/-- Cover each step back from a position at which none is forced. -/
@[specialize] def coverChoices (red blue above : M) (calls transfers : Nat) : Bool :=
  !isEmpty ((red ∪ blue) \ K.stored) &&
    if K.singleMoves then
      coverComputes K T red empty red blue above calls transfers && coverLoads K T empty red blue calls transfers &&
        coverStores K T red blue calls transfers
    else isEmpty (red ∩ K.emitted) &&
      if K.lazy (red ∪ blue) then coverComputes K T (red ∪ blue) red red blue above calls transfers
      else coverComputes K T (red ∪ blue) empty red blue above calls transfers &&
        coverLoads K T blue red blue calls transfers

theorem of_coverChoices (h : coverChoices K T red blue (K.above (red ∪ blue)) calls transfers)
    (game : G.Reaches (nodes red) (nodes blue) k c t) (fewer : ∀ m, known (k - 1) m)
    (shorter : ∀ m < t + G.emits (nodes blue), known k m) : Bounded floor (calls + c) (transfers + t) := by
  obtain ⟨middle, h⟩ := Bool.and_eq_true_iff.1 h
  replace middle : ¬ nodes red ∪ nodes blue ⊆ G.stored := fun sub => by
    simp only [Bool.not_eq_true', isEmpty_eq_false, nodes_diff, nodes_union, K.stored_eq] at middle
    exact middle fun u h => h.2 (sub u h.1)
  split at h
  next single =>
    have unit := K.unit_sizes (by simp_all [Masked.singleMoves])
    simp only [Bool.and_eq_true] at h
    obtain step | step | ⟨v, mem, step⟩ := game.single_step middle unit
    · exact of_coverComputes K T h.1.1 (by rwa [nodes_empty]) (by simp [Nodes.subset_iff]) fewer
    · exact of_coverLoads K T h.1.2 (by rwa [nodes_empty]) shorter
    · exact of_coverStores K T h.2 unit mem step shorter
  obtain ⟨counted, h⟩ := Bool.and_eq_true_iff.1 h
  rw [isEmpty_iff, nodes_inter, K.emitted_eq] at counted
  split at h
  next lazy =>
    exact of_coverComputes K T h (by simpa using game.lazy_step middle counted (by simpa using K.of_lazy lazy))
      Nodes.Subset.refl fewer
  rw [Bool.and_eq_true] at h
  obtain step | step := game.exchange_step middle counted
  · exact of_coverComputes K T h.1 (by rwa [nodes_empty, nodes_union]) (by simp [Nodes.subset_iff]) fewer
  · exact of_coverLoads K T h.2 step shorter

/-- Take forced steps back while there are any. If one was productive, cover the position, and otherwise its steps.
That a forced compute fits and is in order needs no proof: it is asked only so that these are the solver's steps. -/
@[specialize] def coverSteps (productive : Bool) (red blue : M) (calls transfers : Nat) : (fuel : Nat) → Bool
  | 0 => false
  | fuel + 1 =>
    let above := K.above (red ∪ blue)
    let loads := forcedLoads K red blue above
    match find? (loads ∪ ((red ∪ blue) \ K.stored) \ above) fun v => has loads v ||
      K.size.total (row K.parents v \ red) ≤ (if has blue v then 0 else K.size.one v) && canMake K red v &&
        inOrder K (red ∪ blue ∪ above) v
    with
    | none =>
      if productive then cover K T true red blue calls transfers else coverChoices K T red blue above calls transfers
    | some v =>
      if has loads v then coverSteps productive (red \ single v) (blue ∪ single v) calls (transfers + K.size.one v) fuel
      else coverSteps true ((red ∪ row K.parents v) \ single v) (blue \ single v) (calls + K.cost.one v)
        (transfers + K.size.total ((blue ∩ single v) \ K.emitted)) fuel

theorem of_coverSteps {productive : Bool} {fuel : Nat} (h : coverSteps K T productive red blue calls transfers fuel)
    (game : G.Reaches (nodes red) (nodes blue) k c t) (fewer : ∀ k' < k, ∀ m, known k' m)
    (shorter : ∀ m, productive ∨ m < t + G.emits (nodes blue) → known k m) :
    Bounded floor (calls + c) (transfers + t) := by
  induction fuel generalizing productive red blue calls transfers k c t with
  | zero => cases h
  | succ fuel ih => ?_
  simp only [coverSteps] at h
  split at h
  · split at h
    · exact of_cover K T h k c t game fun m _ => shorter m (.inl ‹_›)
    · exact of_coverChoices K T h game (fewer _ (by omega)) fun m h => shorter m (.inr h)
  rename_i v found
  split at h
  next load =>
    replace ih := fun k c t => @ih _ _ _ _ k c t _ h
    have ⟨before, emits⟩ := undo_loads K game {v} fun u same => same ▸ has_iff.1 load
    simp only [nodes_diff, nodes_union, nodes_single_of (has_iff.1 load)] at ih
    exact (ih _ _ _ before fewer fun m h => shorter m (h.imp_right (by omega))).mono (by rw [Sums.one_eq]; omega)
  next load =>
    replace ih := fun k c t => @ih _ _ _ _ k c t _ h
    obtain ⟨mem, test⟩ := (find?_spec _ _).1 v found
    have one := nodes_single_of mem
    simp only [load, Bool.false_or, Bool.and_eq_true, decide_eq_true_eq, Sums.total_eq, Sums.one_eq, nodes_diff,
      K.parents_eq, has_iff] at test
    rw [nodes_union] at mem
    replace mem := mem.resolve_left (mt has_iff.2 load)
    simp only [nodes_diff, nodes_union, K.above_eq, K.stored_eq] at mem
    have before := game.forced_compute mem.1.2 mem.1.1 mem.2 <| Nat.le_trans test.1.1 <| by
      split
      · omega
      next out => exact G.size.mono _ _ fun u same => ⟨same, same ▸ mt has_iff.2 out⟩
    simp only [nodes_diff, nodes_union, K.parents_eq, one] at ih
    refine (ih _ _ _ before (fun k' _ => fewer k' (by omega)) fun m _ => fewer _ (by omega) m).mono ?_
    simp only [Sums.total_eq, Sums.one_eq, nodes_diff, nodes_inter, K.emitted_eq, one]
    omega

/-- The maps to canonical images for some labels of the same values, and for the steps back from them. -/
@[specialize] def recentMaps (S : Symmetries G M) (group : List (Label M)) : List (Nat × Nat) :=
  if S.maps.isEmpty then [] else
  match group with
  | label :: _ :: _ :: _ =>
    let values := label.red ∪ label.blue
    let above := K.above values
    let add (recent : List (Nat × Nat)) (values : M) := (keyOf values, (S.least K values).headD 0) :: recent
    foldNodes (values \ K.stored) (start := if K.singleMoves then add [] values else []) fun recent v =>
      if G.recompute || !has above v then add recent ((values ∪ row K.parents v) \ single v) else recent
  | _ => []

/-- Enter the second label of a pair, if the first is in the table and subsumes it. -/
@[specialize] def addSubsumed (buckets : Array (List (Entry G M floor known))) (pair : Label M × Label M) :
    Array (List (Entry G M floor known)) :=
  let (small, large) := pair
  if h : subsumes K small large ∧ matched K T true small.red small.blue small.calls small.transfers then
    addLabel K T.symmetries (T.symmetries.least K (large.red ∪ large.blue)) buckets large true
      fun k _ known _ _ game _ =>
        have ⟨c, t, smaller, le⟩ := of_subsumes K h.1 game
        (of_matched K T h.2 k c t smaller fun m _ => known m (.inl rfl)).mono le
  else buckets

/-- Whether the labels are closed, and cover the position `red`, `blue` at no cost. They come in groups of the same
values, which share some of the work. -/
@[specialize] def closed (S : Symmetries G M) (tolls : List (Toll G)) (floor : List (Nat × Nat))
    (groups : List (List (Label M))) (subsumed : Array (Label M × Label M)) (red blue : M) : Bool :=
  let T : Table G M floor fun k m => ∀ group ∈ groups, ∀ label ∈ group, label.Holds G floor k m := {
    symmetries := S, tolls
    buckets := groups.attach.foldl (init := .replicate ((groups.map List.length).sum + 1) [])
      fun buckets ⟨group, listed⟩ =>
        let maps := group.head?.elim [] fun label => S.least K (label.red ∪ label.blue)
        group.attach.foldl (init := buckets) fun buckets ⟨label, mem⟩ =>
          addLabel K S maps buckets label false fun _ _ h => h _ (.inr rfl) group listed label mem }
  let T := { T with buckets := subsumed.foldl (addSubsumed K T) T.buckets }
  cover K T true red blue 0 0 && groups.all fun group =>
    let T := { T with recent := recentMaps K S group }
    group.all fun ⟨red, blue, calls, transfers⟩ => coverSteps K T false red blue calls transfers (2 * G.n + 1) ||
      reachesFloor K floor tolls red blue (K.above (red ∪ blue)) calls transfers

/-- **Closed labels prove the floor.** -/
theorem of_closed {S : Symmetries G M} {tolls : List (Toll G)} {groups : List (List (Label M))}
    {subsumed : Array (Label M × Label M)} (h : closed K S tolls floor groups subsumed red blue)
    (game : G.Reaches (nodes red) (nodes blue) k c t) : Bounded floor c t := by
  obtain ⟨last, steps⟩ := Bool.and_eq_true_iff.1 h
  suffices ∀ k m, ∀ group ∈ groups, ∀ label ∈ group, label.Holds G floor k m from
    (of_cover K _ last k c t game fun m _ => this k m).mono
  intro k
  induction productive : (k + 1).toNat using Nat.strongRecOn generalizing k with | _ _ fewer
  intro m
  induction length : (m + 1).toNat using Nat.strongRecOn generalizing m with | _ _ shorter
  intro group listed label mem c t game le
  have := game.nonneg
  obtain h | h := Bool.or_eq_true_iff.1 (List.all_eq_true.1 (List.all_eq_true.1 steps group listed) label mem)
  · exact of_coverSteps K _ h game (fun k' _ => fewer _ (by omega) k' rfl)
      fun m' h => shorter _ (by have := h.resolve_left nofun; omega) m' rfl
  · exact of_reachesFloor K h game

end Verify.Labels
