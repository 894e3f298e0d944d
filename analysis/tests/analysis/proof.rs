//! The simulation of `examples/simulate`, at a size that is quick.

#[path = "../../examples/simulate/proof/mod.rs"]
pub mod simulation;

use reenact_analysis::render::document_markdown;
use simulation::{Effort, prove};

#[test]
fn the_findings_meet_their_targets_within_the_error_of_a_small_simulation() {
    let proof = prove(&Effort {
        experiments: 60,
        sizes: &[10, 40],
        planned_effect: 0.15,
        leeway: 2.5,
    });
    let tables = document_markdown(&proof.document);
    assert_eq!(proof.misses, [""; 0], "{tables}");
}
