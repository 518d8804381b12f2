# Food rolls out of sight behind a death zone.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 1
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 30, y: 0, z: 4}
      rotations: [340]
      frozenAgentDelays: [3]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 11, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 21.9, y: 0, z: 4}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 34, y: 0, z: 30}
      rotations: [275]
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
