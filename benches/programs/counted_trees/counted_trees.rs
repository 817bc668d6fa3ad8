// The benchmark `trees`, by reference counting. Argument: the greatest depth.
use std::rc::Rc;

struct Node {
    left: Option<Rc<Node>>,
    right: Option<Rc<Node>>,
}

impl Node {
    fn size(&self) -> i32 {
        match (&self.left, &self.right) {
            (Some(left), Some(right)) => 1 + left.size() + right.size(),
            _ => 1,
        }
    }
}

fn build(depth: i32) -> Rc<Node> {
    let child = || (depth > 0).then(|| build(depth - 1));
    Rc::new(Node { left: child(), right: child() })
}

fn main() {
    let deepest: i32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let lasting = build(deepest);
    for depth in (4..=deepest).step_by(4) {
        let nodes: i32 = (0..16 << (deepest - depth)).map(|_| build(depth).size()).sum();
        println!("{depth} {nodes}");
    }
    println!("{}", lasting.size());
}
