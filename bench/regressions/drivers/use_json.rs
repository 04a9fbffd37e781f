// Parses a document and writes out its records.
fn main() {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    for _ in 0..12 {
        let document = json::parse(&text).unwrap();
        for record in document.members().cycle().take(12000) {
            assert!(!record.dump().is_empty());
        }
    }
}
