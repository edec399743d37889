//! Unified diffs: from `git diff`, `git format-patch` and `diff -u`, and as models write them.
//!
//! Libraries insist on right line counts, which models rarely give, so this reads them itself.

use hardwon_core::{Judged, Reason, Rejection, RelPath};

use super::hunks::{self, Hunk, Line, Misfit};
use super::{Draft, MAX_PARTS, too_many};

/// Lines of a git header that announce more than a change of text.
const BEYOND_TEXT: &[&str] = &["rename from", "copy from", "old mode", "GIT binary patch"];

const NOTHING: &str = "/dev/null";

#[derive(Default)]
struct FilePatch<'a> {
    names: Option<[String; 2]>,
    hunks: Vec<Hunk<'a>>,
}

pub(super) fn is_in(text: &str) -> bool {
    text.lines().any(|line| {
        line.starts_with("@@ ") || line.trim_end() == "@@" || line.starts_with("diff --git ")
    })
}

/// `is_fenced` says that the text is known to be whole, whatever its line counts say.
pub(super) fn apply(text: &str, is_fenced: bool, draft: &mut Draft) -> Judged<()> {
    let files = parse(text, is_fenced)?;
    if files.iter().map(|file| file.hunks.len()).sum::<usize>() > MAX_PARTS {
        return Err(too_many("hunks"));
    }
    if files.is_empty() || files.iter().any(|file| file.hunks.is_empty()) {
        return Err(Reason::Malformed
            .because("the diff names a file and has no hunk for it")
            .into());
    }
    for FilePatch { names, hunks } in files {
        let paths = match names {
            Some([old, new]) if old == NOTHING => {
                let path = RelPath::new(new.strip_prefix("b/").unwrap_or(&new))
                    .map_err(|cause| Reason::Contract.because(cause))?;
                if draft.parent.get(&path).is_some() {
                    return Err(Reason::Stale
                        .because(format!("the diff adds {path}, which exists"))
                        .into());
                }
                let lines = hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| {
                    if let Line::Added(text) = line { Some(format!("{text}\n")) } else { None }
                });
                draft.changed.insert(path, Some(lines.collect()));
                continue;
            }
            Some([old, new]) if new == NOTHING => {
                let path = resolve(&[old.clone(), old], draft)?;
                change_one_of(std::slice::from_ref(&path), draft, "hunk", |text| {
                    hunks::apply(text, &hunks)
                })?;
                draft.changed.insert(path, None);
                continue;
            }
            Some(names) => vec![resolve(&names, draft)?],
            None => draft.files_for(text.lines().next().unwrap_or_default()),
        };
        change_one_of(&paths, draft, "hunk", |text| hunks::apply(text, &hunks))?;
    }
    Ok(())
}

/// Makes `change` in the one file among `paths` that it fits.
pub(super) fn change_one_of(
    paths: &[RelPath],
    draft: &mut Draft,
    part: &str,
    change: impl Fn(&str) -> Result<String, (usize, Misfit)>,
) -> Judged<()> {
    let (mut fitting, mut refusal) = (None, None);
    for path in paths {
        let place = if paths.len() == 1 { path.as_str() } else { "any editable file" };
        match change(&draft.text(path)?) {
            Ok(changed) if fitting.is_none() => fitting = Some((path.clone(), changed)),
            Ok(_) => {
                return Err(Reason::Malformed
                    .because(format!("a {part} fits several files; name its file"))
                    .into());
            }
            Err((number, Misfit::Ambiguous)) => {
                let detail = format!(
                    "{part} {number} fits several places in {path}, or overlaps another; give more context"
                );
                return Err(Reason::Malformed.because(detail).into());
            }
            Err((number, Misfit::Absent(line))) => {
                refusal = Some(Reason::Stale.because(format!("{part} {number} doesn't match {place}, so nothing was applied; it expects `{line}`")));
            }
        }
    }
    let (path, changed) = fitting.ok_or_else(|| refusal.expect("there is an editable file"))?;
    draft.changed.insert(path, Some(changed));
    Ok(())
}

fn parse(text: &str, is_fenced: bool) -> Result<Vec<FilePatch<'_>>, Rejection> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut files, mut rest, mut in_git_header) = (Vec::<FilePatch>::new(), &lines[..], false);
    while let [line, after @ ..] = rest {
        in_git_header |= line.starts_with("diff --git ");
        if in_git_header && BEYOND_TEXT.iter().any(|start| line.starts_with(start))
            || line.starts_with("Binary files ")
            || line.starts_with("Only in ")
        {
            return Err(Reason::Contract.because(format!(
                "only text may change, and the diff has: {line}. Give a renamed file as one removed and one added"
            )));
        }
        if is_file_header(rest) {
            files.push(FilePatch {
                names: Some([file_name(line), file_name(after[0])]),
                hunks: Vec::new(),
            });
            (rest, in_git_header) = (&after[1..], false);
        } else if line.starts_with("@@") {
            let (hunk, length) = hunk(line, after, is_fenced)?;
            if files.is_empty() {
                files.push(FilePatch::default());
            }
            files.last_mut().expect("there is a file").hunks.push(hunk);
            rest = &after[length..];
        } else {
            rest = after;
        }
    }
    match in_git_header {
        true => Err(Reason::Malformed.because("the diff is cut off in a file's header")),
        false => Ok(files),
    }
}

fn is_file_header(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

/// Reads one hunk, and says how many lines it took.
fn hunk<'a>(
    header: &str,
    following: &[&'a str],
    is_fenced: bool,
) -> Result<(Hunk<'a>, usize), Rejection> {
    let range = |sign: char| {
        let field = header.split(' ').take(3).find_map(|field| field.strip_prefix(sign))?;
        let (start, count) = field.split_once(',').unwrap_or((field, "1"));
        Some((start.parse::<usize>().ok()?, count.parse::<usize>().ok()?))
    };
    let (old, new) = (range('-'), range('+'));
    let promised = old.zip(new).map(|((_, old), (_, new))| (old, new));
    let (mut lines, mut seen, mut length, mut marked) = (Vec::new(), (0, 0), 0, 0);
    for (index, &line) in following.iter().enumerate() {
        let is_change = line.starts_with(['+', '-']) && line.trim_end() != "--" && line != "---";
        let begins_another = line.starts_with("@@")
            || line.starts_with("diff ")
            || is_file_header(&following[index..]);
        if begins_another || !is_fenced && promised == Some(seen) && !is_change {
            break;
        }
        length += 1;
        lines.push(match line.split_at_checked(1) {
            Some(("\\", _)) => continue,
            Some(("+", text)) => Line::Added(text),
            Some(("-", text)) => Line::Removed(text),
            Some((" ", text)) => Line::Kept(text),
            // Editors and models drop the space before context.
            _ => Line::Kept(line),
        });
        seen = (
            seen.0 + usize::from(!line.starts_with('+')),
            seen.1 + usize::from(!line.starts_with('-')),
        );
        marked = if line.starts_with([' ', '+', '-']) { lines.len() } else { marked };
    }
    lines.truncate(marked);
    // If only context is missing, both sides are short by the same amount, and context came last.
    let is_short = |(old, new): (usize, usize)| seen.0 < old || seen.1 < new;
    let lacks_only_context = |(old, new): (usize, usize)| {
        old.abs_diff(seen.0) == new.abs_diff(seen.1)
            && old.abs_diff(seen.0) <= 3
            && matches!(lines.last(), Some(Line::Kept(_)))
    };
    if lines.is_empty()
        || !is_fenced
            && length == following.len()
            && promised.is_some_and(|counts| is_short(counts) && !lacks_only_context(counts))
    {
        return Err(Reason::Malformed.because(format!("the diff is cut off in the hunk {header}")));
    }
    let start = old.map(|(start, count)| if count == 0 { start } else { start.saturating_sub(1) });
    Ok((Hunk { start, lines }, length))
}

/// The name in a `---` or `+++` line, without its time stamp and git's quoting.
fn file_name(header: &str) -> String {
    let name = header[4..].split('\t').next().unwrap_or_default().trim();
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.replace('\\', "/");
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// The file that a header means. Folders before the project's own, such as `b/`, are dropped.
fn resolve([old, new]: &[String; 2], draft: &Draft) -> Result<RelPath, Rejection> {
    let in_parent = |name: &String| {
        let path = RelPath::new(name).ok()?;
        let tails = path.as_str().match_indices('/').map(|(slash, _)| &path.as_str()[slash + 1..]);
        let whole = (!name.starts_with("b/") || !old.starts_with("a/")).then_some(path.as_str());
        whole
            .into_iter()
            .chain(tails)
            .flat_map(RelPath::new)
            .find(|tail| draft.parent.get(tail).is_some())
    };
    // `diff -u` may compare with a copy anywhere, but in git's form both names are the project's.
    let from_old = || in_parent(old).filter(|_| !new.starts_with("b/"));
    let by_file_name = || {
        draft
            .surface
            .files_named_in(new.trim_start_matches("b/"))
            .try_into()
            .ok()
            .map(|[only]: [RelPath; 1]| only)
    };
    let named = RelPath::new(&new.replacen("b/", "", usize::from(new.starts_with("b/"))));
    match (in_parent(new).or_else(from_old).or_else(by_file_name), named) {
        (Some(path), Ok(_)) => Ok(path),
        (Some(path), Err(_)) if !new.starts_with("b/") => Ok(path),
        (_, Err(cause)) => Err(Reason::Contract.because(cause)),
        (None, Ok(path)) => Err(Reason::Contract
            .because(format!("{path} is not a file of the project, and none may be added"))),
    }
}
