"""Everything that decides a training run. Making or reading settings imports no user's code."""

from .definitions import BASIC_LEARNING as BASIC_LEARNING
from .definitions import DEFAULT_SECONDS as DEFAULT_SECONDS
from .definitions import LEARNING as LEARNING
from .definitions import NAMES as NAMES
from .definitions import NETWORK_SHAPE as NETWORK_SHAPE
from .definitions import UNNAMED as UNNAMED
from .definitions import Settings as Settings
from .definitions import forced as forced
from .definitions import said as said
from .definitions import settled as settled
from .definitions import stated as stated
from .definitions import with_defaults as with_defaults
from .derived import agent_name as agent_name
from .derived import rules_of as rules_of
from .derived import tells_sides as tells_sides
from .files import names_settings as names_settings
from .schedules import budget_spent as budget_spent
from .schedules import scheduled as scheduled
from .storing import as_stored as as_stored
from .storing import objects_in as objects_in
