"""Everything that decides a training run. Making or reading settings imports no user's code."""

from .derived import agent_name as agent_name
from .derived import rules_of as rules_of
from .derived import tells_sides as tells_sides
from .files import names_settings as names_settings
from .model import BASIC_LEARNING as BASIC_LEARNING
from .model import DEFAULT_SECONDS as DEFAULT_SECONDS
from .model import LEARNING as LEARNING
from .model import NAMES as NAMES
from .model import NETWORK_SHAPE as NETWORK_SHAPE
from .model import UNNAMED as UNNAMED
from .model import Settings as Settings
from .model import as_stored as as_stored
from .model import forced as forced
from .model import objects_in as objects_in
from .model import said as said
from .model import settled as settled
from .model import stated as stated
from .model import with_defaults as with_defaults
from .schedules import budget_spent as budget_spent
from .schedules import scheduled as scheduled
