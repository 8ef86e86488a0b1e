import Std.Data.HashMap.Basic
import Verify.Pebbling.Evidence
import Verify.Pebbling.Products

/-!
# The proof by `products`

It lists the trees, each from its root, and the products as `[node, left, right, i, j, k]`. If one unit less than
`total` does not allow for all products, in segments of `length`, then that weight enters.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

instance {M : Products} {p : Product} : Decidable (M.IsProduct G p) := by
  unfold Products.IsProduct Products.IsIn; infer_instance

/-- The trees and products as they are listed. Nothing is checked yet. -/
def readProducts (G : Game) (part : Json) : Outcome Products := do
  let mut roots := Array.replicate G.n none
  let mut kinds := Array.replicate G.n Kind.sum
  let mut sizes := #[]
  for (key, kind) in [("left", Kind.left), ("right", .right), ("sums", .sum)] do
    let trees ← field part key (list (list nat))
    sizes := sizes.push (least trees.flatten G.size)
    for nodes in trees do
      roots := nodes.foldl (·.setIfInBounds · nodes.head?) roots
      kinds := nodes.foldl (·.setIfInBounds · kind) kinds
  let mut places := Array.replicate G.n (0, 0)
  let mut products : Std.HashMap (Nat × Nat × Nat) Product := ∅
  for row in ← field part "products" (list (list nat)) do
    let [node, left, right, i, j, k] := row | reject "a product is not six numbers"
    products := products.insert (i, j, k) { node, left, right, point := (i, j, k) }
    for (v, place) in [(left, i, k), (right, k, j), (node, i, j)] do
      places := places.setIfInBounds ((roots.getD v none).getD G.n) place
  let unit := sizes.foldl Nat.gcd 0
  return {
    tree := (roots.getD · none), kind := (kinds.getD · .sum), place := (places.getD · (0, 0)), unit
    products := products.values
    weight kind := sizes.getD kind.ctorIdx 0 / unit }

def checkTrees (D : Dag G) (M : Products) (inside : ∀ v r, M.tree v = some r → v < G.n) : Checked (M.Valid G) := do
  let ⟨positive⟩ ← require (0 < M.unit ∧ 0 < M.weight .left * M.weight .right * M.weight .sum)
    "a regular subgraph has a value of no size"
  let ⟨nodes⟩ ← checkBelow G.n fun v =>
    require (∀ r ∈ M.tree v, M.tree r = some r ∧ M.unit * M.weight (M.kind r) ≤ G.size v) "a node is in two trees"
  let ⟨copies⟩ ← checkBelow G.n fun v =>
    require (∀ r ∈ M.tree v, M.kind r ≠ .sum → v ≠ r → ∃ u ∈ G.parents v, M.tree u = some r) "a tree falls apart"
  let inner := D.tails fun v w => M.tree w == M.tree v
  let ⟨sums⟩ ← checkBelow G.n fun v =>
    require (∀ r ∈ M.tree v, M.kind r = .sum → v ≠ r → inner.contains v) "a sum falls apart"
  let ⟨products⟩ ← checkEach M.products fun p => require (M.IsProduct G p) "a product does not fit its trees"
  let points := M.products.map Product.point
  let numbers := Std.HashMap.ofList points.zipIdx
  let ⟨numbered⟩ ← require (points.map (numbers.getD · 0) = List.range points.length) "two products are the same"
  return ⟨{
    positive, products
    nodes := fun v r h => ⟨inside v r h, nodes v (inside v r h) r h⟩
    copies := fun v r h kind other =>
      (copies v (inside v r h) r h kind other).imp fun _ => And.imp_left (⟨inside v r h, ·⟩)
    sums := fun v r h kind other => by
      obtain ⟨w, edge, same⟩ := D.of_tails (sums v (inside v r h) r h kind other)
      exact ⟨w, edge, (eq_of_beq same).trans h⟩
    distinct := List.Pairwise.of_map (numbers.getD · 0) (fun _ _ other same => other (by rw [same]))
      (numbered ▸ List.nodup_range : (points.map (numbers.getD · 0)).Nodup) }⟩

def checkProducts (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let listed ← readProducts G part
  let M := { listed with tree v := if v < G.n then listed.tree v else none }
  let ⟨valid⟩ ← checkTrees D M fun _ _ h => (Option.ite_none_right_eq_some.1 h).1
  let length ← field part "length" nat
  let entries ← field part "total" nat
  let full := (entries - 1 - (M.room G - 1)) / length
  let rest := entries - 1 - full * length
  let ⟨⟨enough, few⟩⟩ ← require ((full = 0 ∨ M.room G - 1 ≤ rest) ∧
    full * M.most (M.room G - 1 + length) + M.most rest < M.products.length) "fewer entries may do for the products"
  proveUnlessRemade D (fun r => M.tree r = some r ∧ M.kind r ≠ .sum)
      (M.unit * entries - M.firstEntries G) fun P fresh => by
    have le : entries ≤ M.entered P P.moves.length := Nat.le_of_not_lt fun lt => Nat.not_le_of_lt few <|
      Nat.le_trans (valid.doneBy_all P (by omega)) (valid.doneBy_segments P length full rest enough)
    exact Nat.sub_le_iff_le_add'.2 <| Nat.le_trans (Nat.mul_le_mul_left _ le)
      (valid.entered_le P (fun t r root kind => fresh t r (by simp [root, kind])) _)

end Verify.Pebbling
