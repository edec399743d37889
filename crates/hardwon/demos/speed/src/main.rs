fn main() -> std::io::Result<()> {
    let text = std::io::read_to_string(std::io::stdin())?;
    std::io::Write::write_all(&mut std::io::stdout(), wordrank::report(&text).as_bytes())
}
