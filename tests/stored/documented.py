"""The names and keywords that the released docs show. Defaults and all other names are free to change."""

API_PAGE = {
    "skat_env": """
        env parallel_env BatchEnv Game Match SeatView Outcome Ruleset Bot FunctionBot load_bot observe
        rollout solve SkatError IllegalActionError MalformedActionError
    """,
    "skat_env.game": "Game Match SeatView Deal Trick Outcome outcomes Call Ruleset find_ruleset Tables",
    "skat_env.notation": """
        parse_card parse_cards parse_contract parse_action action_id split_moves card_names card_symbol
        sort_for_display CardLike Cards CARD_NAMES ACTION_NAMES CONTRACT_NAMES PHASE_NAMES
        TOURNAMENT_ACTION_NAMES TOURNAMENT_CONTRACT_NAMES TOURNAMENT_PHASE_NAMES ANNOUNCEMENT_NAMES
        RANK_LETTERS SUIT_LETTERS SUIT_SYMBOLS
    """,
    "skat_env.history": "view_from_history history_of TrickFollower",
    "skat_env.envs": "SkatEnv env parallel_env BatchEnv BatchStep SingleSeatEnv SkatVectorEnv",
    "skat_env.openspiel": "SkatGame SkatState",
    "skat_env.encoding": """
        OBSERVATION STATE observation_layout state_layout observe encode_observations encode_states
        decode_observation Options encode_options
    """,
    "skat_env.tensors": "launch as_tensor as_structs has_cuda_engine checking_launches",
    "skat_env.render": "render_text render_image",
    "skat_env.bots": "Bot FunctionBot OpenCardBot BotSpec load_bot choose_action choose_actions rollout",
    "skat_env.bots.heuristic": "HeuristicBot",
    "skat_env.bots.searching": "SearchBot Prospect DEFAULT_WORLDS MAX_WORLDS",
    "skat_env.search": "solve solve_position reaches action_values best_action makes solve_value Solver",
    "skat_env.records": """
        Record read_records read_record RecordReader Skip parse_record parse_iss first_position
        DamagedRecordWarning UnsupportedGameError write_records RecordWriter record_line to_arrays
        array_batches Decisions view_batches ViewDecisions iss_line
    """,
    "skat_env.analysis": "analyze Analysis Mistake FIRST_PLAY",
    "skat_env.evaluation": """
        evaluate_deals evaluate_matches evaluate_partnership evaluate_response DealResult MatchResult
        PartnerResult ResponseResult TournamentResult ListResult TournamentResponseResult BotError
        run_ladder Ladder report_html curve_svg compare_runs Comparison self_play read_deals
    """,
    "skat_env.web": "create_app Limits",
    "skat_env.cli": "main app",
    "skat_training": "Config load_config train train_seeds resume imitate export_module Trainer Minibatch",
    "skat_training.config": """
        Config load_config parse_config parse_changes shipped_configs RESUMABLE_KEYS MAX_CONFIG_BYTES
        MAX_ROUNDS_PER_ITERATION Amount Count Layers Positive Role Share
    """,
    "skat_training.run": "train train_seeds resume follow RunResult BASELINES",
    "skat_training.ppo": "Trainer Learner Minibatch",
    "skat_training.networks": """
        Actor Critic options_actor position_critic widened new_actor new_networks actor_logits critic_values
    """,
    "skat_training.imitation": "imitate Imitation Accuracy",
}
OTHER_PAGES = {
    "skat_env.encoding.decode": "decode_observation",
    "skat_env.encoding.observation": "OBSERVATION",
    "skat_env.engine.state": "VIEW",
    "skat_env.envs.sb3": "SB3VecEnv",
    "skat_env.web.app": "create_app",
    "skat_training.export": "export_module",
}

PARAMETERS = {
    "skat_env:Game": "hands skat declarer leader * ruleset",
    "skat_env:Game.deal": "seed declarer * leader ruleset",
    "skat_env:Match": "seed target max_rounds declarer deals * ruleset",
    "skat_env:SeatView.sample_games": "self count seed",
    "skat_env:BatchEnv": """
        num_envs * seed ruleset mode reward target max_rounds record dtype threads reuse_buffers device
    """,
    "skat_env:load_bot": "spec seed * sample",
    "skat_env:rollout": "* bot seed reward",
    "skat_env.analysis:analyze": "* start",
    "skat_env.analysis:Analysis.could_have_won": "* seat",
    "skat_env.envs:SkatEnv": """
        * ruleset mode reward target max_rounds illegal_action flat render_mode render_seat record
    """,
    "skat_env.evaluation:evaluate_deals": "* deals seed workers ruleset",
    "skat_env.evaluation:evaluate_matches": "* workers",
    "skat_env.evaluation:evaluate_partnership": "* workers",
    "skat_env.evaluation:run_ladder": "* workers",
    "skat_env.evaluation:compare_runs": "* workers",
    "skat_env.evaluation:self_play": "* deals ruleset",
    "skat_env.evaluation:read_deals": "* ruleset",
    "skat_env.history:view_from_history": """
        * seat declarer leader hand contract plays discards skat target max_rounds scores round_index phase
        ruleset auction is_hand announcement open_hand
    """,
    "skat_env.records:RecordWriter.write": "* players",
    "skat_env.records:read_records": "* on_skip ruleset",
    "skat_env.records:to_arrays": "* players min_rating",
    "skat_env.records:array_batches": "* players min_rating",
    "skat_env.records:view_batches": "* players min_rating",
    "skat_env.search:solve_position": "* declarer leader",
    "skat_training:export_module": "module path * ruleset",
    "skat_training:train": "* changes extra_loss callback resume overwrite device",
}
"""As in a signature: before the `*` the order counts too."""

_ALL_THREE = "to_move legal_actions is_over scores"
_PUBLIC = """
    phase declarer leader contract plays tricks current_trick trick_points skat discards target max_rounds
    round_index ruleset outcome struct auction bid next_bid is_hand announcement value
"""
MEMBERS = {
    "skat_env:Game": f"""
        {_ALL_THREE} {_PUBLIC} apply view copy hands dealt actions declarer_points declarer_won
        actions_for_call
    """,
    "skat_env:Match": f"{_ALL_THREE} apply view copy game rounds winners",
    "skat_env:SeatView": f"""
        {_ALL_THREE} {_PUBLIC} seat hand why_illegal observation action_mask sample_games open_hand
    """,
    "skat_env:Outcome": "matadors is_overbid declarer_tricks",
    "skat_env:BatchEnv": "reset step sample_actions round_ended views state hidden_cards tables close",
    "skat_env:Bot": "act act_batch seed probabilities searches",
    "skat_env.analysis:Analysis": "mistakes could_have_won turning_point to_dict",
    "skat_env.analysis:Mistake": "seat action before after cost better best",
    "skat_env.bots.searching:SearchBot": "prospects",
    "skat_env.encoding:OBSERVATION": "to_float",
    "skat_env.envs:BatchStep": "observation action_mask seat rewards terminated",
    "skat_env.envs:SkatEnv": "view match state",
    "skat_env.envs:SingleSeatEnv": "action_masks view state set_opponents",
    "skat_env.envs:SkatVectorEnv": "set_opponents",
    "skat_env.envs.sb3:SB3VecEnv": "set_opponents",
    "skat_env.evaluation:DealResult": """
        edge edge_low edge_high points_edge declarer_win_rate defender_win_rate roles
    """,
    "skat_env.evaluation:MatchResult": "match_win_rate",
    "skat_env.evaluation:PartnerResult": "gain",
    "skat_env.evaluation:TournamentResult": "points opponent_points edge passed_share declarer_share roles",
    "skat_env.evaluation:ListResult": "points opponent_points edge passed_share declarer_share roles",
    "skat_env.game:Trick": "leader cards seats winner points",
    "skat_env.records:Record": "game outcome ratings",
    "skat_env.records:Decisions": "observation action_mask action seat game outcome",
    "skat_env.search:Solver": """
        solve action_values reaches makes solve_value best_action solve_position nodes clipped_values are_made
        game_values
    """,
    "skat_training:Minibatch": "actor views tables logits actions advantages weights progress",
    "skat_training:Trainer": "stop",
}

FLAGS = {
    "analyze": "--game --ruleset --play-only --json",
    "compare": "--against --json --csv",
    "eval": "--deals --matches --partner --from --seed --ruleset --json --csv --record --sample",
    "exploit": "--minutes --search-deals --ruleset --json --out --resume --set",
    "export": "--out",
    "hint": """
        --contract --played --discards --ruleset --auction --leader --bid --declarer --open-hand --json
    """,
    "imitate": "--out --ruleset --min-rating --player --config --set --held-out --epochs",
    "import": "--ruleset --out",
    "ladder": "--deals --seed --sample --fresh --ruleset --json --csv",
    "play": "--match --record --ruleset",
    "replay": "--ruleset",
    "selfplay": "--deals --out",
    "serve": "--bot --host --hint-bot",
    "train": "--out --set --resume --seeds --ruleset --overwrite --device",
}

ROUTES = (
    "get /bots",
    "post /act",
    "post /tables",
    "get /tables/ID",
    "delete /tables/ID",
    "post /tables/ID/move",
    "post /tables/ID/bot-move",
    "post /tables/ID/next-round",
    "get /tables/ID/hint",
    "get /tables/ID/rounds/ID/review",
    "get /tables/ID/record",
)

BOTS = """
    random heuristic pimc pimc:64 oracle ppo ppo-v1 ppo-v2 ppo-match ppo-match-v1 ppo-match-v2
    ppo-tournament-v1 ppo-v2+search ppo-v2+search:128
"""
CONFIGS = """
    default smoke quick match gpu tournament ppo ppo-base ppo-match ppo-v2 ppo-v2-base ppo-match-v2
    ppo-match-v2-base ppo-match-v2-middle ppo-match-v2-late ppo-tournament-v1 ppo-tournament-v1-base
"""
