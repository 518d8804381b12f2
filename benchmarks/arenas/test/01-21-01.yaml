# Food behind the agent.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 24}
      rotations: [0]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 6}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
