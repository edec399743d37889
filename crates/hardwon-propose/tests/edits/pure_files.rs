//! Replies for a file that is replaced whole.

use std::sync::Arc;

use hardwon_core::*;
use hardwon_propose::ReplyReader;
use hardwon_source::PureFile;

const PARENT: &str = "import numpy as np\r\n\r\nSCALE = 2\r\n\r\ndef rank(keys):\r\n    return np.argsort(SCALE * keys)\r\n\r\ndef decode(keys, instance):\r\n    return rank(keys)\r\n";

/// The Python decoder as `reply` leaves it.
pub fn decoder_after(parent: &str, reply: &str) -> Result<String, Rejection> {
    let folder = tempfile::tempdir().unwrap();
    let (blobs, path) =
        (Blobs::create(folder.path()).unwrap(), RelPath::new("decoder.py").unwrap());
    let (parent, file) = (
        Snapshot::default().with(path.clone(), blobs.put(parent.as_bytes()).unwrap()),
        Arc::new(PureFile::new(path.clone(), "decode").unwrap()),
    );
    let proposal = ReplyReader::new(file.clone()).read(
        &Reply { text: reply.into(), ..Reply::default() },
        &parent,
        &blobs,
    );
    match proposal.and_then(|proposal| file.admit(&proposal, &parent, &blobs)) {
        Ok(same)
            if file.fingerprint(&same, &blobs).unwrap()
                == file.fingerprint(&parent, &blobs).unwrap() =>
        {
            Err(Reason::NoChange.because("the same"))
        }
        Ok(candidate) => {
            Ok(String::from_utf8(blobs.read(candidate.get(&path).unwrap().content).unwrap())
                .unwrap())
        }
        Err(Setback::Rejected(rejection)) => Err(rejection),
        Err(Setback::Failed(error)) => panic!("{error}"),
    }
}

#[test]
fn a_whole_file_is_kept_byte_for_byte() {
    let file = "\u{feff}\"\"\"Uses\n```\nfences\n```\n\"\"\"\r\ndef decode(keys, instance):\r\n\treturn []";
    assert_eq!(decoder_after(PARENT, file).unwrap(), file);
}

#[test]
fn every_form_of_reply_gives_the_same_decoder() {
    let expected = PARENT.replace("return rank(keys)", "return rank(-keys)");
    for reply in [
        "Reversed.\n```python\ndef decode(keys, instance):\n    return rank(-keys)\n```\nUse it so:\n```python\nprint(decode(k, i))\n```",
        "```python\nreturn rank(-keys)\n```",
        "<<<<<<< SEARCH\n    return rank(keys)\n=======\n    return rank(-keys)\n>>>>>>> REPLACE\n",
        "--- a/decoder.py\n+++ b/decoder.py\n@@ -9 +9 @@\n-    return rank(keys)\n+    return rank(-keys)\n",
        r#"{"hypothesis": "Reversed.", "source": "def decode(keys, instance):\n    return rank(-keys)"}"#,
    ] {
        let lines = |text: &str| {
            text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(lines(&decoder_after(PARENT, reply).unwrap()), lines(&expected), "{reply}");
    }
}

#[test]
fn indentation_is_a_change_and_a_comment_is_none() {
    let decoder = |indent| {
        format!(
            "def decode(keys, instance):\n    for key in keys:\n        pass\n{indent}return []\n"
        )
    };
    assert!(decoder_after(&decoder("    "), &decoder("        ")).is_ok());
    assert_eq!(
        decoder_after(&decoder("    "), &decoder("        # none\n\n    ")).unwrap_err().reason,
        Reason::NoChange
    );
}

#[test]
fn ordinary_names_are_no_impurity() {
    let file = "import numpy as np\nfrom collections import deque\nclass Bin:\n    load = 0\ndef decode(keys, instance):\n    for id, open in enumerate(keys):\n        Bin.load += np.linalg.norm([id, open])\n    return deque()\n";
    assert!(decoder_after(PARENT, file).is_ok());
}
