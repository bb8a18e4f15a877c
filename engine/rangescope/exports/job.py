# INTERIM: import these from their new homes.
from rangescope.exports.base import Report as Report
from rangescope.exports.base import timed as timed
from rangescope.exports.wording import size_text as size_text
