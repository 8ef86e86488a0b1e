import Verify.Distance.Cores
import Verify.Distance.Symmetries

/-!
# Lower bounds from orbits

Take the mean over all sets of entries that a candidate within the cap may change. It is constant on each orbit of the
symmetries, adds up to 1 or more on each core, and is within the cap. So the weight of a core can be paid by any entries
in the orbits of its own. The proof is that of the Python package's `checker/interfaces/orbits.py`.

Say a ring of 8 writes of weight 1 is a core and one orbit, spread over 2 columns. The mean is at least 1/8 on each, so
each column has a changed weight of at least 1/2, and a cap of 0 is refuted.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

variable {T : Table} {B : Budgets}

/-- Name `first` for all entries that the symmetries reach from those that are pending. -/
def spread (symmetries : List (Symmetry T B)) (first : Nat) : (fuel : Nat) → (pending : List Nat) → Links → Links
  | fuel + 1, e :: pending, orbits =>
    if orbits.contains e then spread symmetries first fuel pending orbits
    else spread symmetries first fuel (symmetries.map (·.image e) ++ pending) (orbits.insert e first)
  | _, _, orbits => orbits

theorem Links.Respect.spread {symmetries : List (Symmetry T B)} {value : Nat → Nat} {orbits : Links} {first fuel : Nat}
    {pending : List Nat} (h : orbits.Respect value) (constant : ∀ (s : Symmetry T B) e, value (s.image e) = value e)
    (same : ∀ e ∈ pending, value first = value e) : (spread symmetries first fuel pending orbits).Respect value := by
  fun_induction Distance.spread symmetries first fuel pending orbits with
  | case1 _ _ _ _ _ ih => exact ih h (List.forall_mem_cons.1 same).2
  | case2 _ e _ _ _ ih =>
    have ⟨here, others⟩ := List.forall_mem_cons.1 same
    exact ih (h.insert here) <|
      List.forall_mem_append.2 ⟨List.forall_mem_map.2 fun s _ => here.trans (constant s e).symm, others⟩
  | case3 => exact h

theorem sumOver_scatter {α : Type} (n : Nat) (items : List α) (key amount : α → Nat) (value : Nat → Nat) :
    sumOver (List.range n) (fun k => value k * (scatter n items key amount).getD k 0) =
      sumOver items fun a => if key a < n then value (key a) * amount a else 0 := by
  rw [sumOver_congr fun k hk => by rw [getD_scatter (List.mem_range.1 hk), ← sumOver_mul], sumOver_swap]
  exact sumOver_congr fun a _ => (sumOver_congr fun k _ => by split <;> rfl).trans
    (sumOver_single (f := (value · * amount a)))

def refuteByOrbits (T : Table) (B : Budgets) (proof : Json) : Checked (∀ C : Candidate T, ¬ B.Allow C) := do
  let symmetries ← field proof "symmetries" (list (readSymmetry T B))
  let multipliers ← field proof "columns" (array nat)
  let cores := (← field proof "facts" (list (field · "core" (list nat)))).map distinct
  let cores := cores.zip (← field proof "weights" (list nat))
  let ⟨areCores⟩ ← checkEach cores fun core => checkCore T (core.1.map (⟨·, false⟩))
  let demands := cores.flatMap fun core => core.1.map (·, core.2)
  let fuel := (T.entries + 1) * (symmetries.length + 1)
  let orbits : Links := demands.foldl (fun orbits demand => spread symmetries demand.1 fuel [demand.1] orbits) ∅
  let orbit e := orbits[e]?.getD e
  let asked := scatter T.entries demands (orbit ·.1) (·.2)
  let paid := scatter T.entries (List.range T.entries) orbit (B.cost multipliers)
  let ⟨known⟩ ← require (∀ demand ∈ demands, demand.1 < T.entries ∧ orbit demand.1 < T.entries) "an entry is unknown"
  let ⟨covered⟩ ← require (∀ e < T.entries, asked.getD e 0 ≤ paid.getD e 0)
    "the cores ask more of an orbit than it weighs"
  let ⟨heavy⟩ ← require (B.most multipliers < sumOver cores (·.2)) "the cores do not outweigh the cap"
  return ⟨fun _ allowed => by
    have ⟨sets, nonempty, candidates, symmetric⟩ := exists_symmetric_list allowed
    let count e := sets.countP (·.getD e false)
    have respect : orbits.Respect count := List.foldlRecOn (motive := (Links.Respect · count)) demands _
      (by simp [Links.Respect]) fun _ h _ _ => h.spread symmetric (by simp)
    have constant e : count (orbit e) = count e := by
      simp only [orbit]; cases found : orbits[e]?; rfl; exact respect _ _ found
    have summed e c : count e * c = sumOver sets fun v => if v.getD e false then c else 0 := by
      simp only [count, countP_eq_sumOver]
      rw [Nat.mul_comm, ← sumOver_mul]; exact sumOver_congr fun _ _ => by split <;> simp
    refine Nat.not_le.2 (Nat.mul_lt_mul_of_pos_left heavy (List.length_pos_iff.2 nonempty)) ?_
    calc sets.length * sumOver cores (·.2)
      _ ≤ sumOver demands fun demand => count demand.1 * demand.2 := by
        simp only [summed]; rw [sumOver_swap, ← sumOver_const]
        refine sumOver_mono fun v hv => ?_
        have ⟨C, _, changes⟩ := candidates v hv
        rw [sumOver_flatMap]
        refine sumOver_mono fun core hcore => ?_
        obtain ⟨_, member, fails⟩ := areCores core hcore C
        obtain ⟨e, he, rfl⟩ := List.mem_map.1 member
        have member : (e, core.2) ∈ core.1.map (·, core.2) := List.mem_map_of_mem he
        refine Nat.le_trans ?_ (sumOver_subset (items := [(e, core.2)]) (by simp) (by simpa using he))
        rw [sumOver_cons, changes e (known _ (List.mem_flatMap.2 ⟨core, hcore, member⟩)).1,
          if_pos (by simpa [Candidate.fails] using fails)]
        exact Nat.le_refl _
      _ = sumOver (List.range T.entries) fun e => count e * asked.getD e 0 := by
        rw [sumOver_scatter]; exact sumOver_congr fun demand h => by rw [if_pos (known demand h).2, constant]
      _ ≤ sumOver (List.range T.entries) fun e => count e * paid.getD e 0 :=
        sumOver_mono fun e he => Nat.mul_le_mul_left _ (covered e (List.mem_range.1 he))
      _ ≤ sumOver (List.range T.entries) fun e => count e * B.cost multipliers e := by
        rw [sumOver_scatter]; exact sumOver_mono fun e _ => by rw [constant]; split <;> simp
      _ ≤ sets.length * B.most multipliers := by
        simp only [summed]; rw [sumOver_swap, ← sumOver_const]
        refine sumOver_mono fun v hv => ?_
        have ⟨C, allowed, changes⟩ := candidates v hv
        exact Nat.le_trans (sumOver_mono fun e he => by rw [changes e (List.mem_range.1 he)]; exact Nat.le_refl _)
          (allowed.total_cost_le multipliers)⟩

end Verify.Distance
